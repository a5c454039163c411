//! The files that Jsonnet programs read. An import's path is always a literal, so the tokens tell.

use std::collections::BTreeSet;

use rsjsonnet_lang::arena::Arena;
use rsjsonnet_lang::interner::StrInterner;
use rsjsonnet_lang::lexer::Lexer;
use rsjsonnet_lang::span::SpanManager;
use rsjsonnet_lang::token::{STokenKind, TokenKind};

use crate::error::Result;
use crate::limits::MANIFEST_BYTES;
use crate::tools::Evaluation;
use crate::tree::{Found, Selection, path};

struct Import {
    /// The importing file's folder.
    from: String,
    path: String,
    is_code: bool,
}

pub(super) fn select(selection: &mut Selection, evaluation: &Evaluation) -> Result<()> {
    let code = evaluation.variables.iter().chain(&evaluation.arguments).filter(|each| each.code);
    let mut pending: Vec<_> = code.flat_map(|variable| imports("", &variable.value)).collect();
    for file in &evaluation.files {
        if let Some(found) = selection.add(file)? {
            pending.extend(imports_of(&found, path::parent(file))?);
        }
    }

    let mut seen = BTreeSet::new();
    while let Some(import) = pending.pop() {
        if let Some(found) = locate(selection, &import, &evaluation.libraries)?
            && import.is_code
            && seen.insert(found.path.clone())
        {
            pending.extend(imports_of(&found, path::parent(&found.path))?);
        }
    }

    Ok(())
}

/// Looks where the evaluator will. What is missing may never be evaluated, so it is no error yet.
fn locate(
    selection: &mut Selection,
    import: &Import,
    libraries: &[String],
) -> Result<Option<Found>> {
    for folder in [&import.from].into_iter().chain(libraries) {
        let path = path::child(folder, &import.path);
        let inside = path::join(folder, &import.path).is_ok();
        if inside && selection.reach(&path)?.is_some_and(|found| !found.node.is_folder()) {
            return selection.add(&path);
        }
    }

    Ok(None)
}

fn imports_of(file: &Found, folder: &str) -> Result<Vec<Import>> {
    let bytes = file.read(MANIFEST_BYTES)?;
    let text = argosy_model::yaml::decode(&bytes).unwrap_or_default();
    Ok(imports(folder, text.trim_start_matches('\u{feff}')))
}

/// None for a text that does not lex: the evaluator will say why.
fn imports(folder: &str, text: &str) -> Vec<Import> {
    let (arena, tokens_arena) = (Arena::new(), Arena::new());
    let (interner, mut spans) = (StrInterner::new(), SpanManager::new());
    let (context, _) = spans.insert_source_context(text.len());
    let lexer = Lexer::new(&arena, &tokens_arena, &interner, &mut spans, context, text.as_bytes());
    let tokens = lexer.lex_to_eof(false).unwrap_or_default();
    let kinds = tokens.iter().map(|token| token.kind);
    let kinds: Vec<_> =
        kinds.filter(|kind| *kind != TokenKind::Simple(STokenKind::LeftParen)).collect();
    let import = |pair: &[TokenKind]| match *pair {
        [
            TokenKind::Simple(
                word @ (STokenKind::Import | STokenKind::Importstr | STokenKind::Importbin),
            ),
            TokenKind::String(path),
        ] => Some(Import {
            from: folder.into(),
            path: path.into(),
            is_code: word == STokenKind::Import,
        }),
        _ => None,
    };
    kinds.windows(2).filter_map(import).collect()
}
