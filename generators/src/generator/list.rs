//! Elements that are written in the set itself.

use argosy_model::{ListGenerator, yaml};
use serde_json::{Map, Value};

use crate::{
    element::Elements,
    error::{GeneratorError, shortened},
    params::{Integers, Params, Shape},
};

pub(super) fn generate(spec: &ListGenerator, shape: Shape) -> Result<Elements, GeneratorError> {
    let from_yaml = match yaml::read_value(&spec.elements_yaml) {
        Ok(Value::Null) => Vec::new(),
        Ok(Value::Array(items)) => items,
        Ok(_) => return Err(GeneratorError::invalid("elementsYaml is not a list")),
        Err(error) => return Err(GeneratorError::invalid(format!("elementsYaml: {error}"))),
    };

    // Only `elements` is held to strings under `{{param}}` templates.
    let written = spec.elements.iter().map(|item| (item.clone(), shape));
    let items = written.chain(from_yaml.into_iter().map(|item| (item, Shape::Tree)));
    let mut elements = Elements::default();
    for (index, (item, shape)) in items.enumerate() {
        let name = format!("list element {} {}", index + 1, shortened(&item.to_string(), 100));
        elements.push(name, params(item, shape));
    }

    Ok(elements)
}

fn params(mut item: Value, shape: Shape) -> Result<Params, GeneratorError> {
    Integers::AsFloats.convert(&mut item);
    let Value::Object(mut map) = item else {
        return Err(GeneratorError::invalid("it is not a map"));
    };
    if shape == Shape::Tree {
        return Ok(map.into());
    }

    let values = match map.remove("values") {
        None => Map::new(),
        Some(Value::Object(values)) => values,
        Some(_) => return Err(GeneratorError::invalid("values is not a map")),
    };
    let mut params = Params::from(map);
    params.set_values(shape, values);

    match params.map.iter().find(|(_, value)| !value.is_string()) {
        None => Ok(params),
        Some((key, _)) => Err(GeneratorError::invalid(format!(
            "{key} is not a string: quote it, or set goTemplate: true"
        ))),
    }
}
