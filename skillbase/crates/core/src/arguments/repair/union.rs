//! Finds which of several forms a value was meant to have.

use serde_json::{Map, Value};

use super::object::{is_same_key, respelt};
use super::{Repair, has_shape};
use crate::arguments::validate::is_among;
use crate::arguments::{Fault, Path, explain};
use crate::schema::rules::{ObjectRule, Rule, UnionRule};
use crate::util::text::{echo, list};

impl<'a> Repair<'a> {
    pub(super) fn union(
        &mut self,
        value: &mut Value,
        union: &UnionRule,
        whole: &'a Rule,
        path: Path<'_>,
        levels: usize,
    ) {
        if self.validator.is_valid(value, whole)
            || self.drop_absent(value, whole) && self.validator.is_valid(value, whole)
        {
            return;
        }
        let branches = || union.branches.iter().map(|id| &self.validator.rules[*id]);
        if union.exclusive && branches().any(|branch| self.validator.is_valid(value, branch)) {
            return self.faults.add(|| {
                Fault::new(
                    path,
                    "fits more than one of the allowed forms; it must fit only one",
                )
            });
        }
        if let Some(fit) = self.validator.first_fit(value, union)
            && let Some(rival) = self.validator.rival(value, &union.branches[..fit])
        {
            if let (Rule::Object(form), Value::Object(object)) = (rival, &*value)
                && let Some(key) = object.keys().find(|key| form.value_rule(key).is_none())
            {
                let problem = format!(
                    "`{}` would be lost beside these other keys; leave it out",
                    echo(key)
                );
                return self.faults.add(|| Fault::new(path, problem));
            }
            return self.value(value, rival, path, levels);
        }
        if let Some(other) = union.nullable {
            return self.value(value, self.rule(other), path, levels);
        }
        if let Value::String(text) = &*value
            && self.policy.repair
            && !self.takes_text(whole)
            && let Ok(inner) = self.parse(text, path, levels)
            && branches().any(|branch| has_shape(&inner, branch))
        {
            *value = inner;
            return self.union(value, union, whole, path, levels);
        }
        let is_text = value.is_string() && self.takes_text(whole);
        let likely = self.likely_branches(
            value,
            branches().filter(|branch| !is_text || matches!(branch, Rule::String(_))),
        );
        if let [only] = likely[..]
            && has_shape(value, only)
        {
            return self.value(value, only, path, levels);
        }
        let (mut readings, breaks_a_limit) = self.readings(value, &likely, levels);
        match (readings.pop(), readings.is_empty()) {
            (Some(only), true) if self.validator.is_valid(&only, whole) => *value = only,
            _ => {
                self.faults.breaks_a_limit |= breaks_a_limit;
                let forms: Vec<&Rule> = branches()
                    .filter(|branch| has_shape(value, branch))
                    .collect();
                match likely
                    .is_empty()
                    .then(|| self.tag_fault(value, &forms, path))
                    .flatten()
                {
                    Some(fault) => self.faults.add(|| fault),
                    None => self.mismatch(value, whole, path),
                }
                self.add_faults_of_every_form(value, &forms, path, levels);
            }
        }
    }

    /// What `value` is in each of the `forms` that it can be made to fit, and whether it breaks a limit of another.
    fn readings(&self, value: &Value, forms: &[&'a Rule], levels: usize) -> (Vec<Value>, bool) {
        let (mut readings, mut breaks_a_limit) = (Vec::new(), false);
        for form in forms {
            match self.trial(value, form, Path::Root, levels) {
                Some((reading, faults)) if faults.count() == 0 => readings.push(reading),
                Some((_, faults)) => breaks_a_limit |= faults.breaks_a_limit,
                None => {}
            }
        }
        // A value that is too large for one form is a mistake, and must not be repaired into another.
        if breaks_a_limit && !readings.is_empty() {
            let policy = self.policy.clone().repair(false);
            let exact = Repair::new(self.validator, &policy, self.null_is_absent);
            let as_it_is = |form: &&Rule| exact.attempt(value, form, levels);
            readings = forms.iter().filter_map(as_it_is).collect();
        }
        readings.dedup_by(|a, b| is_among(a, std::slice::from_ref(b)));
        (readings, breaks_a_limit)
    }

    /// What is wrong with the key that tells all of `forms` apart, if there is such a key.
    fn tag_fault(&self, value: &Value, forms: &[&Rule], path: Path<'_>) -> Option<Fault> {
        let rules = self.validator.rules;
        let (key, tags) = explain::tags(forms.first()?, rules).find_map(|(key, _)| {
            let tag = |form| {
                explain::tags(form, rules)
                    .find(|(own, _)| *own == key)
                    .map(|(_, tag)| Value::from(tag))
            };
            Some((
                key,
                forms.iter().copied().map(tag).collect::<Option<Vec<_>>>()?,
            ))
        })?;
        let (path, expected) = (Path::Key(&path, key), format!("one of {}", list(tags)));
        Some(match value.get(key) {
            Some(given) => {
                Fault::new(path, format!("expected {expected}")).found(explain::found(given))
            }
            None => Fault::missing(path, &expected),
        })
    }

    /// Adds the faults that hold whichever form was meant, such as those of the parameters beside a flattened enum.
    fn add_faults_of_every_form(
        &mut self,
        value: &Value,
        forms: &[&'a Rule],
        path: Path<'_>,
        levels: usize,
    ) {
        if forms.len() < 2 {
            return;
        }
        let each = forms.iter().map(|form| {
            self.trial(value, form, path, levels)
                .map_or_else(Vec::new, |(_, faults)| faults.listed)
        });
        let shared = each.reduce(|shared, own| {
            shared
                .into_iter()
                .filter(|fault| own.contains(fault))
                .collect()
        });
        shared
            .into_iter()
            .flatten()
            .for_each(|fault| self.faults.add(|| fault));
    }

    /// Drops the keys that are sent as unset for the sake of other branches, as they are when a dialect has merged them.
    fn drop_absent(&self, value: &mut Value, union: &'a Rule) -> bool {
        let Value::Object(object) = value else {
            return false;
        };
        let forms = self.validator.rules.object_forms(union);
        let is_meant = |form: &&&ObjectRule| {
            let is_known =
                |(key, value): (&String, &Value)| value.is_null() || self.knows(form, key);
            self.tags_agree(form, object) && object.iter().all(is_known)
        };
        let meant: Vec<&ObjectRule> = forms.iter().filter(is_meant).copied().collect();
        let before = object.len();
        object.retain(|key, value| {
            let mut rules = forms
                .iter()
                .filter_map(|form| form.value_rule(key))
                .peekable();
            !(value.is_null()
                && !meant
                    .iter()
                    .any(|form| self.validator.is_passed_null(form, key, value))
                && rules.peek().is_some()
                && rules.all(|rule| self.means_absent(value, self.rule(rule))))
        });
        object.len() < before
    }

    fn knows(&self, form: &ObjectRule, key: &str) -> bool {
        form.value_rule(key).is_some() || self.reshapes() && respelt(key, form).is_some()
    }

    fn tags_agree(&self, form: &ObjectRule, object: &Map<String, Value>) -> bool {
        explain::tags_of(form, self.validator.rules).all(|(name, tag)| {
            let respelt = || {
                object
                    .iter()
                    .find(|(key, _)| is_same_key(key, name))
                    .map(|(_, value)| value)
            };
            let given = object.get(name).or_else(respelt).and_then(Value::as_str);
            given.is_some_and(|given| given.to_lowercase() == tag.to_lowercase())
        })
    }

    /// The branches that `value` may have been meant for, going by its shape, then its tag, then its keys.
    fn likely_branches(
        &self,
        value: &Value,
        branches: impl Iterator<Item = &'a Rule>,
    ) -> Vec<&'a Rule> {
        let is_container = value.is_array() || value.is_object();
        let mut likely: Vec<&Rule> = branches
            .filter(|branch| {
                !is_container || has_shape(value, branch) || matches!(branch, Rule::Union(_))
            })
            .collect();
        let Value::Object(object) = value else {
            return likely;
        };
        likely.retain(|branch| match branch {
            Rule::Object(form) => self.tags_agree(form, object),
            _ => true,
        });
        let knows_keys = |branch: &&Rule| match branch {
            Rule::Object(rule) => object.keys().all(|key| self.knows(rule, key)),
            _ => true,
        };
        if likely.iter().any(knows_keys) {
            likely.retain(knows_keys);
        }
        likely
    }
}
