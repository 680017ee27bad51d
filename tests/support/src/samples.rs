//! Random arguments for the corpus of awkward types.

use serde_json::Value;

/// A random value of a schema, which mostly fits it. With `noise`, one value in that many is junk instead.
pub fn sample(
    schema: &Value,
    root: &Value,
    rng: &mut fastrand::Rng,
    noise: Option<u32>,
    depth: u32,
) -> Value {
    if noise.is_some_and(|odds| rng.u32(..odds) == 0) {
        return junk(rng);
    }
    if let Some(reference) = schema["$ref"].as_str() {
        return sample(
            root.pointer(&reference[1..]).unwrap(),
            root,
            rng,
            noise,
            depth + 1,
        );
    }
    if let Some(choices) = schema["enum"].as_array() {
        return choices[rng.usize(..choices.len())].clone();
    }
    if let Some(forms) = schema["anyOf"].as_array() {
        let form = if depth > 3 {
            &forms[0]
        } else {
            &forms[rng.usize(..forms.len())]
        };
        return sample(form, root, rng, noise, depth);
    }
    let limit = |keyword: &str, fallback: i64| schema[keyword].as_i64().unwrap_or(fallback);
    let slack = i64::from(noise.is_some() && rng.u8(..12) == 0);
    match schema["type"].as_str().unwrap_or("boolean") {
        "integer" => rng
            .i64(limit("minimum", -9) - slack..=limit("maximum", 9).min(255) + slack)
            .into(),
        "number" => ((rng.f64() - 0.5) * 10_f64.powi(rng.i32(-20..20))).into(),
        "boolean" => rng.bool().into(),
        "null" => Value::Null,
        "string" => {
            let letters: &[char] = if schema["pattern"].is_string() {
                &['a', 'z']
            } else {
                &['a', '7', '"', '\n', 'é', '語']
            };
            let len =
                rng.i64((limit("minLength", 0) - slack).max(0)..=limit("maxLength", 5) + slack);
            (0..len)
                .map(|_| letters[rng.usize(..letters.len())])
                .collect::<String>()
                .into()
        }
        "array" => {
            let most = limit("maxItems", if depth > 3 { 0 } else { 3 });
            let len = rng.i64((limit("minItems", 0) - slack).max(0)..=most + slack) as usize;
            (0..len)
                .map(|at| {
                    sample(
                        schema["prefixItems"].get(at).unwrap_or(&schema["items"]),
                        root,
                        rng,
                        noise,
                        depth,
                    )
                })
                .collect()
        }
        _ => {
            let mut object = serde_json::Map::new();
            for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                let is_required = schema["required"]
                    .as_array()
                    .is_some_and(|all| all.contains(&name.as_str().into()));
                if is_required && (slack == 0 || rng.bool()) || !is_required && rng.bool() {
                    object.insert(name.clone(), sample(property, root, rng, noise, depth));
                }
            }
            let patterned = schema["patternProperties"]
                .as_object()
                .and_then(|patterns| patterns.values().next());
            if let Some(other) = patterned.or(schema
                .get("additionalProperties")
                .filter(|other| other.is_object()))
            {
                (0..rng.u8(..3)).for_each(|_| {
                    _ = object.insert(
                        rng.u8(..).to_string(),
                        sample(other, root, rng, noise, depth),
                    )
                });
            }
            object.extend((slack == 1 && rng.bool()).then(|| ("stray".to_owned(), junk(rng))));
            object.into()
        }
    }
}

fn junk(rng: &mut fastrand::Rng) -> Value {
    let all = serde_json::json!([null, true, "true", "", "null", "5", 5, 5.0, 5.5, -1, "Kelvin", "DOT", [], [1, 1], "[1]", {}, "{}", { "a": 1 }]);
    all[rng.usize(..18)].clone()
}
