//! Builds the tree of a template's control structures.

mod pipeline;

use std::collections::HashMap;

use pipeline::{Scope, Tokens};

use super::lex::{Kind, Piece};
use super::syntax::{Branch, Node, Tree};
use super::{Dialect, Fault, budget};

pub(super) fn tree(pieces: Vec<Piece<'_>>, dialect: Dialect) -> Result<Tree, Fault> {
    let mut parser = Parser {
        pieces: pieces.into_iter(),
        scope: Scope::new(dialect),
        defined: HashMap::new(),
        depth: 0,
        loops: 0,
    };

    match parser.block()? {
        (body, Closer::EndOfText) => Ok(Tree { body, defined: parser.defined }),
        (_, Closer::End(tokens)) => Err(tokens.fault("unexpected {{end}}")),
        (_, Closer::Else(tokens)) => Err(tokens.fault("unexpected {{else}}")),
    }
}

struct Parser<'a> {
    pieces: std::vec::IntoIter<Piece<'a>>,
    scope: Scope,
    defined: HashMap<String, Vec<Node>>,
    depth: usize,
    loops: usize,
}

/// What ended a block, with the rest of that action.
enum Closer<'a> {
    End(Tokens<'a>),
    Else(Tokens<'a>),
    EndOfText,
}

impl<'a> Parser<'a> {
    fn block(&mut self) -> Result<(Vec<Node>, Closer<'a>), Fault> {
        let mut nodes = Vec::new();
        while let Some(piece) = self.pieces.next() {
            let mut tokens = match piece {
                Piece::Text { offset, text } => {
                    nodes.push(Node::Text { offset, text: text.into() });
                    continue;
                }
                Piece::Action { offset, tokens } => Tokens::new(offset, tokens),
            };
            if tokens.eat(&Kind::Word("end")) {
                return Ok((nodes, Closer::End(tokens)));
            } else if tokens.eat(&Kind::Word("else")) {
                return Ok((nodes, Closer::Else(tokens)));
            } else if self.depth == 0 && tokens.eat(&Kind::Word("define")) {
                let name = tokens.template_name()?;
                tokens.finish()?;
                self.define(name, &tokens)?;
            } else {
                nodes.push(self.action(tokens)?);
            }
        }

        Ok((nodes, Closer::EndOfText))
    }

    fn action(&mut self, mut tokens: Tokens<'a>) -> Result<Node, Fault> {
        if self.depth > budget::DEPTH {
            return Err(
                tokens.fault(format!("actions are nested more than {} deep", budget::DEPTH))
            );
        }

        self.depth += 1;
        let node = budget::with_stack(|| match tokens.keyword() {
            Some("if") => self.branch("if", tokens).map(Node::If),
            Some("with") => self.branch("with", tokens).map(Node::With),
            Some("range") => self.branch("range", tokens).map(Node::Range),
            Some("template") => self.invocation(tokens, false),
            Some("block") => self.invocation(tokens, true),
            Some("break") if self.loops > 0 => tokens.finish().map(|()| Node::Break),
            Some("continue") if self.loops > 0 => tokens.finish().map(|()| Node::Continue),
            Some(keyword) => Err(tokens.fault(format!("{{{{{keyword}}}}} is not allowed here"))),
            None => tokens.whole_pipeline(&mut self.scope, 1).map(Node::Action),
        });

        self.depth -= 1;
        node
    }

    fn branch(&mut self, keyword: &'static str, mut tokens: Tokens<'a>) -> Result<Branch, Fault> {
        let declared = self.scope.variables.len();
        let loops = usize::from(keyword == "range");
        let pipeline = tokens.whole_pipeline(&mut self.scope, 1 + loops)?;
        self.loops += loops;

        let (body, closer) = self.block()?;
        self.loops -= loops;
        let otherwise = match closer {
            Closer::Else(rest) if loops == 0 && rest.peek() == Some(&Kind::Word(keyword)) => {
                vec![self.action(rest)?]
            }
            Closer::Else(rest) => rest.finish().and_then(|()| self.block_to_end(&tokens))?,
            closer => expect_end(closer, &tokens).map(|()| Vec::new())?,
        };

        self.scope.variables.truncate(declared);
        Ok(Branch { pipeline, body, otherwise })
    }

    /// `template`, or `block`, which also defines what it invokes.
    fn invocation(&mut self, mut tokens: Tokens<'a>, defines: bool) -> Result<Node, Fault> {
        let name = tokens.template_name()?;
        let has_argument = defines || tokens.peek().is_some();
        let argument =
            has_argument.then(|| tokens.whole_pipeline(&mut self.scope, 1)).transpose()?;

        if defines {
            self.define(name.clone(), &tokens)?;
        }
        Ok(Node::Template { offset: tokens.offset, name, argument })
    }

    fn define(&mut self, name: String, opener: &Tokens) -> Result<(), Fault> {
        let own_scope = Scope::new(self.scope.dialect);
        let outer_scope = std::mem::replace(&mut self.scope, own_scope);
        let outer_loops = std::mem::take(&mut self.loops);
        self.depth += 1;
        let body = self.block_to_end(opener)?;
        (self.scope, self.loops, self.depth) = (outer_scope, outer_loops, self.depth - 1);

        if self.defined.get(&name).is_none_or(|earlier| is_blank(earlier)) {
            self.defined.insert(name, body);
        } else if !is_blank(&body) {
            return Err(opener.fault(format!("template {name:?} is defined twice")));
        }
        Ok(())
    }

    fn block_to_end(&mut self, opener: &Tokens) -> Result<Vec<Node>, Fault> {
        let (nodes, closer) = self.block()?;
        expect_end(closer, opener).map(|()| nodes)
    }
}

fn expect_end(closer: Closer, opener: &Tokens) -> Result<(), Fault> {
    match closer {
        Closer::End(rest) => rest.finish(),
        Closer::Else(rest) => Err(rest.fault("expected {{end}}, found {{else}}")),
        Closer::EndOfText => Err(opener.fault("this action has no {{end}}")),
    }
}

fn is_blank(nodes: &[Node]) -> bool {
    nodes.iter().all(|node| matches!(node, Node::Text { text, .. } if text.trim().is_empty()))
}
