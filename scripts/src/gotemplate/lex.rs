//! Splits a template into text and actions, and actions into tokens.

use super::{Fault, Value, literal};

pub(super) enum Piece<'a> {
    Text { offset: usize, text: &'a str },
    Action { offset: usize, tokens: Vec<Token<'a>> },
}

#[derive(Clone)]
pub(super) struct Token<'a> {
    pub offset: usize,
    pub after_space: bool,
    pub kind: Kind<'a>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Kind<'a> {
    Word(&'a str),
    /// Without its dot.
    Field(&'a str),
    /// With its `$`.
    Variable(&'a str),
    Literal(Value),
    Symbol(&'static str),
}

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];
const SYMBOLS: [&str; 7] = [":=", "=", "|", "(", ")", ",", "."];

pub(super) fn pieces(text: &str) -> Result<Vec<Piece<'_>>, Fault> {
    let mut lexer = Lexer { length: text.len(), rest: text };
    let mut pieces = Vec::new();
    while let Some((before, action)) = lexer.rest.split_once("{{") {
        let offset = lexer.offset();
        let trimmed = action.strip_prefix('-').and_then(|rest| rest.strip_prefix(SPACE));
        let text = if trimmed.is_some() { before.trim_end_matches(SPACE) } else { before };
        pieces.push(Piece::Text { offset, text });
        lexer.rest = trimmed.unwrap_or(action);
        pieces.extend(lexer.action(offset + before.len())?);
    }

    pieces.push(Piece::Text { offset: lexer.offset(), text: lexer.rest });
    pieces.retain(|piece| !matches!(piece, Piece::Text { text: "", .. }));
    Ok(pieces)
}

struct Lexer<'a> {
    length: usize,
    rest: &'a str,
}

impl<'a> Lexer<'a> {
    fn offset(&self) -> usize {
        self.length - self.rest.len()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    /// Reads to the end of the action that began at `offset`. A comment gives nothing.
    fn action(&mut self, offset: usize) -> Result<Option<Piece<'a>>, Fault> {
        if let Some(comment) = self.rest.strip_prefix("/*") {
            self.rest = comment.split_once("*/").ok_or(Fault::at(offset, "unclosed comment"))?.1;
            let misplaced = || Fault::at(offset, "a comment must end right before }}");
            return self.close().then_some(None).ok_or_else(misplaced);
        }

        let mut tokens = Vec::new();
        let mut after_space = false;
        while !self.close() {
            if let Some(rest) = self.rest.strip_prefix(SPACE) {
                (self.rest, after_space) = (rest, true);
            } else if self.rest.is_empty() {
                return Err(Fault::at(offset, "unclosed action"));
            } else {
                let offset = self.offset();
                let kind = self.token().map_err(|message| Fault::at(offset, message))?;
                tokens.push(Token { offset, after_space: std::mem::take(&mut after_space), kind });
            }
        }

        Ok(Some(Piece::Action { offset, tokens }))
    }

    fn close(&mut self) -> bool {
        let trimming = self.rest.strip_prefix(SPACE).and_then(|rest| rest.strip_prefix("-}}"));
        let rest = trimming.map(|rest| rest.trim_start_matches(SPACE));
        rest.or(self.rest.strip_prefix("}}")).map(|rest| self.rest = rest).is_some()
    }

    fn token(&mut self) -> Result<Kind<'a>, String> {
        let mut characters = self.rest.chars();
        let first = characters.next().unwrap_or_default();
        match (first, characters.next()) {
            ('"' | '\'' | '`', _) => self.quoted(first).map(Kind::Literal),
            ('+' | '-' | '0'..='9', _) | ('.', Some('0'..='9')) => self.number().map(Kind::Literal),
            ('.', Some(next)) if is_name(next) => Ok(Kind::Field(&self.name(1)?[1..])),
            ('$', _) => self.name(1).map(Kind::Variable),
            _ if is_name(first) => self.name(0).map(word),
            _ => {
                let symbol = SYMBOLS.into_iter().find(|symbol| self.rest.starts_with(symbol));
                let symbol = symbol.ok_or_else(|| format!("unexpected {first:?} in an action"))?;
                self.take(symbol.len());
                Ok(Kind::Symbol(symbol))
            }
        }
    }

    fn name(&mut self, sigil: usize) -> Result<&'a str, String> {
        let after = self.rest[sigil..].trim_start_matches(is_name);
        let name = self.take(self.rest.len() - after.len());
        match after.chars().next() {
            Some('-') => Err(format!("bad character '-' after {name}: such keys need `index`")),
            Some(next) if !SPACE.contains(&next) && !".,|:()}".contains(next) => {
                Err(format!("bad character {next:?} after {name}"))
            }
            _ => Ok(name),
        }
    }

    fn number(&mut self) -> Result<Value, String> {
        let mut previous = 'e';
        let end = self.rest.find(|next: char| {
            let is_sign = matches!((previous, next), ('e' | 'E', '+' | '-'));
            previous = next;
            !(is_sign || is_name(next) || next == '.')
        });
        literal::number(self.take(end.unwrap_or(self.rest.len())))
    }

    fn quoted(&mut self, quote: char) -> Result<Value, String> {
        self.take(1);
        let mut escaped = false;
        let end = self.rest.find(|next: char| {
            let ends = next == quote && !escaped;
            escaped = quote != '`' && next == '\\' && !escaped;
            ends
        });

        let body = self.take(end.ok_or("unterminated quoted string")?);
        self.take(1);
        match quote {
            '`' => Ok(body.replace('\r', "").into()),
            '"' => literal::unescape(body).map(Value::from),
            _ => literal::character(body),
        }
    }
}

fn is_name(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}

fn word(word: &str) -> Kind<'_> {
    match word {
        "true" => Kind::Literal(true.into()),
        "false" => Kind::Literal(false.into()),
        "nil" => Kind::Literal(Value::Missing),
        _ => Kind::Word(word),
    }
}
