//! Go's `%v`.

use std::fmt;

use super::{Value, float, time};

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let space = |index| if index == 0 { "" } else { " " };
        match self {
            Self::Missing | Self::Nil => out.write_str("<nil>"),
            Self::Bool(flag) => write!(out, "{flag}"),
            Self::Int(number) | Self::Int64(number) => write!(out, "{number}"),
            Self::Float(number) => out.write_str(&float::format(*number, 'g', None)),
            Self::Text(text) => out.write_str(text),
            Self::List(list) => {
                out.write_str("[")?;
                for (index, item) in list.items().iter().enumerate() {
                    write!(out, "{}{item}", space(index))?;
                }
                out.write_str("]")
            }
            Self::Map(map) => {
                out.write_str("map[")?;
                for (index, (key, item)) in map.entries().iter().enumerate() {
                    write!(out, "{}{key}:{item}", space(index))?;
                }
                out.write_str("]")
            }
            Self::Time(time) => write!(out, "{time}"),
            Self::Duration(nanoseconds) => out.write_str(&time::format_duration(*nanoseconds)),
            Self::Version(version) => write!(out, "{version}"),
            Self::Function(_) => out.write_str("<function>"),
        }
    }
}

/// Go's `fmt.Sprint`, which puts a space only between two values that are not strings.
pub(super) fn print<'a>(values: impl Iterator<Item = &'a Value>) -> String {
    let mut text = String::new();
    let mut after_string = true;
    for value in values {
        let is_string = value.as_str().is_some();
        if !is_string && !after_string {
            text.push(' ');
        }
        text.push_str(&value.to_string());
        after_string = is_string;
    }

    text
}
