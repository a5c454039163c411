//! The grammar of `expr`, by precedence climbing.

use super::ExprError;
use super::lexer::{Token, tokens};

const MAX_DEPTH: usize = 48;
const MAX_TOKENS: usize = 1024;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Expr {
    pub node: Node,
    pub offset: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Node {
    Nil,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    Name(String),
    List(Vec<Expr>),
    Map(Vec<(String, Expr)>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary(&'static str, Box<Expr>, Box<Expr>),
    /// Condition, then, else.
    Choice(Box<[Expr; 3]>),
    Let(String, Box<Expr>, Box<Expr>),
    /// `of.key` and `of[key]`.
    Member {
        of: Box<Expr>,
        key: Box<Expr>,
        optional: bool,
    },
    Slice {
        of: Box<Expr>,
        from: Option<Box<Expr>>,
        to: Option<Box<Expr>>,
    },
    Call(String, Vec<Expr>),
    Method {
        of: Box<Expr>,
        name: String,
        arguments: Vec<Expr>,
    },
}

/// Each operator's spelling, its one name, and how tightly it binds.
const OPERATORS: [(&str, &str, u16); 24] = [
    ("or", "||", 10),
    ("||", "||", 10),
    ("and", "&&", 15),
    ("&&", "&&", 15),
    ("==", "==", 20),
    ("!=", "!=", 20),
    ("<", "<", 20),
    (">", ">", 20),
    ("<=", "<=", 20),
    (">=", ">=", 20),
    ("in", "in", 20),
    ("matches", "matches", 20),
    ("contains", "contains", 20),
    ("startsWith", "startsWith", 20),
    ("endsWith", "endsWith", 20),
    ("..", "..", 25),
    ("+", "+", 30),
    ("-", "-", 30),
    ("*", "*", 60),
    ("/", "/", 60),
    ("%", "%", 60),
    ("**", "**", 100),
    ("^", "**", 100),
    ("??", "??", 500),
];
const NOT: u16 = 50;
const SIGN: u16 = 90;

type Parsed = Result<Expr, ExprError>;

pub(super) fn parse(text: &str) -> Parsed {
    let mut parser = Parser { tokens: tokens(text)?, next: 0, depth: 0 };
    if parser.tokens.len() > MAX_TOKENS {
        return Err(parser.error(format!("the condition has more than {MAX_TOKENS} tokens")));
    }
    let expression = parser.expression()?;
    if *parser.peek(0) == Token::End { Ok(expression) } else { Err(parser.unexpected()) }
}

struct Parser {
    tokens: Vec<(Token, usize)>,
    next: usize,
    depth: usize,
}

impl Parser {
    fn peek(&self, ahead: usize) -> &Token {
        self.tokens.get(self.next + ahead).map_or(&Token::End, |(token, _)| token)
    }

    fn offset(&self) -> usize {
        self.tokens.get(self.next).or(self.tokens.last()).map_or(0, |(_, offset)| *offset)
    }

    fn is(&self, ahead: usize, spelling: &str) -> bool {
        match self.peek(ahead) {
            Token::Word(word) => word == spelling,
            Token::Symbol(symbol) => *symbol == spelling,
            _ => false,
        }
    }

    fn eat(&mut self, spelling: &str) -> bool {
        let found = self.is(0, spelling);
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, spelling: &str) -> Result<(), ExprError> {
        if self.eat(spelling) { Ok(()) } else { Err(self.error(format!("expected `{spelling}`"))) }
    }

    fn word(&mut self) -> Result<String, ExprError> {
        let Token::Word(word) = self.peek(0).clone() else { return Err(self.unexpected()) };
        self.next += 1;
        Ok(word)
    }

    fn error(&self, message: String) -> ExprError {
        ExprError { message, offset: self.offset() }
    }

    fn unexpected(&self) -> ExprError {
        self.error(match self.peek(0) {
            Token::End => "the condition ends too soon".to_owned(),
            Token::Word(word) => format!("unexpected `{word}`"),
            Token::Symbol(symbol) => format!("unexpected `{symbol}`"),
            _ => "unexpected value".to_owned(),
        })
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.depth == MAX_DEPTH {
            return Err(self.error("the condition is nested too deeply".to_owned()));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn expression(&mut self) -> Parsed {
        let offset = self.offset();
        let node = if self.eat("let") {
            let name = self.word()?;
            self.expect("=")?;
            let value = self.nested(Self::expression)?;
            self.expect(";")?;
            Node::Let(name, value.into(), self.nested(Self::expression)?.into())
        } else if self.eat("if") {
            let (condition, then) = (self.nested(Self::expression)?, self.block()?);
            self.expect("else")?;
            let otherwise =
                if self.is(0, "if") { self.nested(Self::expression)? } else { self.block()? };
            Node::Choice([condition, then, otherwise].into())
        } else {
            let value = self.pipeline()?;
            if !self.eat("?") {
                return Ok(value);
            }
            let then = if self.is(0, ":") { value.clone() } else { self.nested(Self::expression)? };
            self.expect(":")?;
            Node::Choice([value, then, self.nested(Self::expression)?].into())
        };
        Ok(Expr { node, offset })
    }

    fn block(&mut self) -> Parsed {
        self.expect("{")?;
        let inside = self.nested(Self::expression)?;
        self.expect("}").map(|()| inside)
    }

    /// `a | f(b)` is `f(a, b)`.
    fn pipeline(&mut self) -> Parsed {
        let mut value = self.binary(0)?;
        while self.eat("|") {
            let (offset, name) = (self.offset(), self.word()?);
            self.expect("(")?;
            let arguments = [value].into_iter().chain(self.items(")")?).collect();
            value = self.operators(Expr { node: Node::Call(name, arguments), offset }, 0)?;
        }

        Ok(value)
    }

    fn binary(&mut self, tightness: u16) -> Parsed {
        self.nested(|parser| parser.unary().and_then(|left| parser.operators(left, tightness)))
    }

    fn operators(&mut self, mut left: Expr, tightness: u16) -> Parsed {
        let mut compared: Option<Expr> = None;
        loop {
            let negated = usize::from(self.is(0, "not"));
            let found = OPERATORS.into_iter().find(|(spelling, ..)| self.is(negated, spelling));
            let Some((_, operator, binds)) = found.filter(|(.., binds)| *binds >= tightness) else {
                return Ok(left);
            };
            let offset = self.offset();
            let at = |node| Expr { node, offset };
            self.next += 1 + negated;
            let right = self.binary(binds + u16::from(operator != "**"))?;
            let orders = matches!(operator, "<" | ">" | "<=" | ">=");
            // `a < b < c` is `a < b && b < c`.
            let chained = std::mem::replace(&mut compared, orders.then(|| right.clone()));
            left = match chained.filter(|_| orders) {
                Some(middle) => {
                    let second = at(Node::Binary(operator, middle.into(), right.into()));
                    at(Node::Binary("&&", left.into(), second.into()))
                }
                None => at(Node::Binary(operator, left.into(), right.into())),
            };
            if negated == 1 {
                left = at(Node::Not(left.into()));
            }
        }
    }

    fn unary(&mut self) -> Parsed {
        let offset = self.offset();
        let node = if self.eat("!") || self.eat("not") {
            Node::Not(self.binary(NOT)?.into())
        } else if self.eat("-") {
            Node::Negate(self.binary(SIGN)?.into())
        } else if self.eat("+") {
            return self.binary(SIGN);
        } else {
            let node = self.primary()?;
            return self.suffixes(Expr { node, offset });
        };
        Ok(Expr { node, offset })
    }

    fn primary(&mut self) -> Result<Node, ExprError> {
        let token = self.peek(0).clone();
        match token {
            // `.kind` is short for `#.kind`.
            Token::Symbol(".") => return Ok(Node::Name("#".to_owned())),
            Token::Symbol("{") if !self.opens_map() => return Ok(self.block()?.node),
            Token::Symbol("(" | "[" | "{") => {}
            Token::Symbol(_) | Token::End => return Err(self.unexpected()),
            _ => {}
        }

        self.next += 1;
        Ok(match token {
            Token::Integer(integer) => Node::Integer(integer),
            Token::Float(float) => Node::Float(float),
            Token::Text(text) => Node::Text(text),
            Token::Word(word) => match word.as_str() {
                "nil" => Node::Nil,
                "true" | "false" => Node::Bool(word == "true"),
                _ if self.eat("(") => Node::Call(word, self.items(")")?),
                _ => Node::Name(word),
            },
            Token::Symbol("[") => Node::List(self.items("]")?),
            Token::Symbol("{") => Node::Map(self.pairs()?),
            _ => {
                let inside = self.expression()?;
                self.expect(")").map(|()| inside.node)?
            }
        })
    }

    /// Braces hold a map, or else a predicate.
    fn opens_map(&self) -> bool {
        self.is(1, "}") || self.is(2, ":")
    }

    fn items(&mut self, closing: &str) -> Result<Vec<Expr>, ExprError> {
        let mut items = Vec::new();
        while !self.eat(closing) {
            items.push(self.expression()?);
            if !self.is(0, closing) {
                self.expect(",")?;
            }
        }

        Ok(items)
    }

    fn pairs(&mut self) -> Result<Vec<(String, Expr)>, ExprError> {
        let mut pairs = Vec::new();
        while !self.eat("}") {
            let (Token::Word(key) | Token::Text(key)) = self.peek(0).clone() else {
                return Err(self.unexpected());
            };
            self.next += 1;
            self.expect(":")?;
            pairs.push((key, self.expression()?));
            if !self.is(0, "}") {
                self.expect(",")?;
            }
        }

        Ok(pairs)
    }

    fn suffixes(&mut self, mut value: Expr) -> Parsed {
        loop {
            let optional = self.eat("?.");
            let dotted = optional || self.eat(".");
            let offset = self.offset();
            let node = if self.eat("[") {
                self.subscript(value.into(), optional)?
            } else if dotted {
                let (of, name) = (value.into(), self.word()?);
                if self.eat("(") {
                    Node::Method { of, name, arguments: self.items(")")? }
                } else {
                    Node::Member {
                        of,
                        key: Expr { node: Node::Text(name), offset }.into(),
                        optional,
                    }
                }
            } else {
                return Ok(value);
            };
            value = Expr { node, offset };
        }
    }

    fn subscript(&mut self, of: Box<Expr>, optional: bool) -> Result<Node, ExprError> {
        let from = if self.is(0, ":") { None } else { Some(self.expression()?.into()) };
        let node = match from {
            Some(key) if !self.is(0, ":") => Node::Member { of, key, optional },
            _ => {
                self.expect(":")?;
                let to = if self.is(0, "]") { None } else { Some(self.expression()?.into()) };
                Node::Slice { of, from, to }
            }
        };
        self.expect("]").map(|()| node)
    }
}
