//! JSON to Lua's values and back.

use mlua::{Lua, Table, Value};
use serde_json::{Map, Value as Json};

use crate::ScriptError;

const MAX_DEPTH: usize = 100;
/// A small table can name a large one many times over.
const MAX_BYTES: usize = 8 << 20;
const VALUE_BYTES: usize = 16;

pub(super) fn to_lua(lua: &Lua, json: &Json) -> mlua::Result<Value> {
    Ok(match json {
        Json::Null => Value::Nil,
        Json::Bool(flag) => Value::Boolean(*flag),
        Json::Number(number) => Value::Number(number.as_f64().unwrap_or_default()),
        Json::String(text) => Value::String(lua.create_string(text)?),
        Json::Array(items) => {
            let table = lua.create_table_with_capacity(items.len(), 0)?;
            items.iter().try_for_each(|item| table.raw_push(to_lua(lua, item)?))?;
            Value::Table(table)
        }
        Json::Object(fields) => {
            let table = lua.create_table_with_capacity(0, fields.len())?;
            fields
                .iter()
                .try_for_each(|(name, field)| table.raw_set(name.as_str(), to_lua(lua, field)?))?;
            Value::Table(table)
        }
    })
}

pub(super) fn to_json(value: &Value, model: &Json) -> Result<Json, ScriptError> {
    Reader { root: model, bytes: 0 }.value(value, model, 0)
}

struct Reader<'a> {
    root: &'a Json,
    bytes: usize,
}

impl Reader<'_> {
    fn value(&mut self, value: &Value, model: &Json, depth: usize) -> Result<Json, ScriptError> {
        self.bytes += VALUE_BYTES + value.as_string().map_or(0, |text| text.as_bytes().len());
        if depth > MAX_DEPTH || self.bytes > MAX_BYTES {
            return Err(ScriptError::new("the script's result is too large or contains itself"));
        }

        Ok(match value {
            Value::Nil => Json::Null,
            Value::Boolean(flag) => (*flag).into(),
            // Lua's numbers are floats, which cannot hold every integer of the original.
            Value::Integer(number) if model.as_f64() == Json::from(*number).as_f64() => {
                model.clone()
            }
            Value::Integer(number) => (*number).into(),
            Value::Number(number) => (*number).into(),
            Value::String(text) => text.to_string_lossy().into(),
            Value::Table(table) => self.table(table, model, depth + 1)?,
            other => {
                return Err(ScriptError::new(format!(
                    "a {} has no form in JSON",
                    other.type_name()
                )));
            }
        })
    }

    fn table(&mut self, table: &Table, model: &Json, depth: usize) -> Result<Json, ScriptError> {
        let entries: Vec<(Value, Value)> = table.pairs().collect::<mlua::Result<_>>()?;
        if entries.len() == table.raw_len() && (model.is_array() || !entries.is_empty()) {
            let items = table.sequence_values().enumerate();
            return items.map(|(index, item)| self.value(&item?, &model[index], depth)).collect();
        }

        let mut fields = Map::new();
        for (key, field) in entries {
            let Value::String(name) = self.value(&key, &Json::Null, depth).map(|_| key)? else {
                return Err(ScriptError::new("a table is neither a list nor a map of strings"));
            };
            let name = name.to_string_lossy();
            // An action may return its object as `[{resource = obj}]`.
            let model = if depth == 2 && model.is_null() && name == "resource" {
                self.root
            } else {
                &model[&name]
            };
            let field = self.value(&field, model, depth)?;
            fields.insert(name, field);
        }

        Ok(fields.into())
    }
}
