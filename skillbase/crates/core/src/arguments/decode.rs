//! Decodes the arguments of one call, as they are or after repair.

use std::marker::PhantomData;

use serde::de::{self, Deserialize, DeserializeSeed};

use super::buffered::Buffered;
use super::rehearsal::rehearse;
use super::slots::{ParamsVisitor, Slots};
use super::validate::Validator;
use super::{ArgumentPolicy, Faults, Mismatch, Signature, tree, validating};
use crate::util::wide_integers::would_be_rounded;

/// Argument text, ready to be decoded in one checked pass.
#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a> {
    pub(crate) text: &'a str,
    pub(crate) signature: &'a Signature,
    pub(crate) policy: &'a ArgumentPolicy,
    /// Whether the host's dialect sends null for what is left out.
    pub(crate) null_is_absent: bool,
}

impl<'a> Arguments<'a> {
    pub(crate) fn decode<T: Deserialize<'a>>(self) -> Result<T, Mismatch> {
        if self.signature.literal.is_none() {
            return self.in_one_pass(PhantomData);
        }
        let decoded = tree::parse_strictly(self.text, self.policy.max_depth).and_then(|value| {
            if would_be_rounded(self.text)
                || !self
                    .signature
                    .raw_accepts(&value, self.text.len(), self.policy)
            {
                return Err(de::Error::custom("does not fit the schema"));
            }
            T::deserialize(value)
        });
        decoded.map_err(|error| Mismatch::new(String::new(), &error))
    }

    /// Repairs the text until `decode` takes it, and gives it with what that made of it. The outer error is `decode`'s own.
    pub(crate) fn repair<T, E>(
        self,
        decode: impl Fn(&str) -> Result<Result<T, Mismatch>, E>,
    ) -> Result<Result<(String, T), Faults>, E> {
        let text = match self
            .signature
            .repair(self.text, self.policy, self.null_is_absent)
        {
            Ok(repaired) => repaired.to_string(),
            Err(faults) => return Ok(Err(faults)),
        };
        if let Ok(decoded) = decode(&text)? {
            return Ok(Ok((text, decoded)));
        }
        // What fits the schema can still be refused by its type, as an empty date is.
        let (text, malformed) =
            match self
                .signature
                .repair_formats(&text, self.policy, self.null_is_absent)
            {
                Ok((repaired, malformed)) => (repaired.to_string(), malformed),
                Err(faults) => return Ok(Err(faults)),
            };
        let decoded = decode(&text)?.map_err(|mismatch| mismatch.explained_by(malformed));
        Ok(decoded.map(|decoded| (text, decoded)))
    }

    pub(crate) fn fill<S: Slots<'a>>(self, slots: S) -> Result<S::Values, Mismatch> {
        let layout = &self.signature.layout;
        self.in_one_pass(ParamsVisitor { layout, slots })
    }

    fn in_one_pass<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value, Mismatch> {
        let rules = &self.signature.schema.rules;
        let validator = Validator::for_call(rules, self.text, self.policy, self.null_is_absent);
        if let Some(marked) = rehearse(self.text, self.signature, self.policy, self.null_is_absent)?
        {
            let mismatch = |refusal| Mismatch::new(String::new(), &de::Error::custom(refusal));
            return seed.deserialize(Buffered(marked)).map_err(mismatch);
        }
        validating::decode(self.text, validator, self.policy.max_depth, seed)
    }
}
