//! What an expression may not hold: whatever reaches outside the object, or does in one step more
//! work than the meter could stop.

const MAX_LENGTH: usize = 2_000;
const MAX_NESTING: usize = 24;
const FORBIDDEN: [&str; 16] = [
    "catch",
    "combinations",
    "def",
    "env",
    "foreach",
    "halt",
    "halt_error",
    "import",
    "include",
    "range",
    "recurse",
    "reduce",
    "repeat",
    "until",
    "walk",
    "while",
];

pub(super) fn check(text: &str) -> Result<(), String> {
    if text.len() > MAX_LENGTH {
        return Err(format!("is longer than {MAX_LENGTH} characters"));
    }
    if text.contains("\\(") || text.contains('#') && without_strings(text).contains('#') {
        return Err("has a comment or string interpolation, which Argosy does not allow".into());
    }
    let code = without_strings(text);
    let mut depth = 0_usize;
    for character in code.chars() {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.checked_sub(1).ok_or("is not valid jq")?,
            '*' => return Err("uses `*`, which Argosy does not allow".into()),
            _ => {}
        }
        if depth > MAX_NESTING {
            return Err(format!("is nested more than {MAX_NESTING} deep"));
        }
    }
    if copies_its_input(&code) {
        return Err("builds a list or map of several paths, which Argosy does not allow".into());
    }
    if ["==", "!=", "<=", ">="]
        .iter()
        .fold(code.clone(), |code, test| code.replace(test, " "))
        .contains('=')
    {
        return Err("assigns, which selects nothing".into());
    }

    // A word after a dot is a field's name.
    let words = code.split(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | '.' | '$')));
    let mut calls = words.filter_map(|word| word.split('.').next());
    match calls.find(|word| FORBIDDEN.contains(word)) {
        Some(word) => Err(format!("uses `{word}`, which Argosy does not allow")),
        None => Ok(()),
    }
}

/// `[., .]` doubles a value at no cost, and whatever walks the result pays for every copy.
fn copies_its_input(code: &str) -> bool {
    let mut open = Vec::new();
    code.char_indices().any(|(at, character)| match character {
        '[' | '{' => {
            open.push(at);
            false
        }
        ']' | '}' => open.pop().is_some_and(|start| {
            let inside = &code[start..at];
            inside.contains(',') && inside.contains(|c: char| c.is_alphabetic() || c == '.')
        }),
        _ => false,
    })
}

fn without_strings(text: &str) -> String {
    let (mut code, mut quoted, mut characters) = (String::new(), false, text.chars());
    while let Some(character) = characters.next() {
        match character {
            '"' => {
                quoted = !quoted;
                code.push(' ');
            }
            '\\' if quoted => drop(characters.next()),
            _ if quoted => {}
            _ => code.push(character),
        }
    }

    code
}
