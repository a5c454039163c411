//! Evaluates Jsonnet. The evaluator has no limits of its own, so this runs in a child process.

use std::collections::HashMap;
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use argosy_model::JsonnetVar;
use rsjsonnet_lang::arena::Arena;
use rsjsonnet_lang::interner::InternedStr;
use rsjsonnet_lang::program::{
    Callbacks, EvalError, EvalErrorKind, EvalStackTraceItem, ImportError, LoadError, NativeError,
    Program, Thunk, Value,
};
use rsjsonnet_lang::span::{SpanContextId, SpanId};
use rustix::process::{Resource, Rlimit, setrlimit};
use serde::{Deserialize, Serialize};

use super::jsonnet_errors::{describe, eval_span, load_span};
use crate::limits::JSONNET_MEMORY_BYTES;

/// Paths are relative to the repository's root.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Evaluation {
    pub files: Vec<String>,
    /// Where else imports are looked for, in this order.
    pub libraries: Vec<String>,
    pub variables: Vec<JsonnetVar>,
    pub arguments: Vec<JsonnetVar>,
}

/// The body of the child process, whose memory it limits. It takes a request as the renderer sends
/// it, reads below the current folder only, and gives one JSON value for each file.
pub fn evaluate_jsonnet(request: &[u8]) -> Result<String, String> {
    let most = Some(JSONNET_MEMORY_BYTES as u64);
    // Where the limit cannot be set, a lower one is in force or the system has none.
    let _ = setrlimit(Resource::Data, Rlimit { current: most, maximum: most });
    let evaluation = serde_json::from_slice(request).map_err(|error| error.to_string())?;
    evaluate(&evaluation, &Path::new(".").canonicalize().map_err(|error| error.to_string())?)
}

fn evaluate(evaluation: &Evaluation, root: &Path) -> Result<String, String> {
    let arena = Arena::new();
    let mut program = Program::new(&arena);
    let mut session =
        Session { root, evaluation, loaded: HashMap::new(), texts: Vec::new(), trouble: None };

    for (name, thunk) in session.bind(&mut program, &evaluation.variables)? {
        program.add_ext_var(name, &thunk);
    }

    let arguments = session.bind(&mut program, &evaluation.arguments)?;
    let values = evaluation.files.iter().map(|file| session.file(&mut program, file, &arguments));
    Ok(format!("[{}]", values.collect::<Result<Vec<_>, _>>()?.join(",")))
}

type Bindings<'p> = Vec<(InternedStr<'p>, Thunk<'p>)>;

struct Session<'a, 'p> {
    root: &'a Path,
    evaluation: &'a Evaluation,
    loaded: HashMap<PathBuf, Thunk<'p>>,
    texts: Vec<(SpanContextId, PathBuf, Vec<u8>)>,
    /// Why an import failed, which the evaluator cannot carry.
    trouble: Option<String>,
}

impl<'p> Session<'_, 'p> {
    /// Of two variables with one name the later counts.
    fn bind(
        &mut self,
        program: &mut Program<'p>,
        variables: &[JsonnetVar],
    ) -> Result<Bindings<'p>, String> {
        let last: std::collections::BTreeMap<_, _> =
            variables.iter().map(|each| (&each.name, each)).collect();
        let bind = |JsonnetVar { name, value, code }: &JsonnetVar| {
            let thunk = if *code {
                self.compile(program, format!("<{name}>").into(), value.clone().into())?
            } else {
                program.value_to_thunk(&Value::string(value))
            };
            Ok((program.intern_str(name), thunk))
        };
        last.into_values().map(bind).collect()
    }

    fn file(
        &mut self,
        program: &mut Program<'p>,
        file: &str,
        arguments: &Bindings<'p>,
    ) -> Result<String, String> {
        let thunk = self.load(program, file.into())?;
        let value = program.eval_value(&thunk, self).and_then(|value| {
            if value.is_function() {
                program.eval_call(&thunk, &[], arguments, self)
            } else {
                Ok(value)
            }
        });

        let json = value.and_then(|value| program.manifest_json(&value, false));
        json.map_err(|error| self.explain(program, file, &error))
    }

    fn load(&mut self, program: &mut Program<'p>, path: PathBuf) -> Result<Thunk<'p>, String> {
        if let Some(thunk) = self.loaded.get(&path) {
            return Ok(thunk.clone());
        }

        let bytes = std::fs::read(self.root.join(&path))
            .map_err(|error| format!("{}: {error}", path.display()))?;
        let text = argosy_model::yaml::decode(&bytes)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        let thunk =
            self.compile(program, path.clone(), text.trim_start_matches('\u{feff}').into())?;
        self.loaded.insert(path, thunk.clone());
        Ok(thunk)
    }

    fn compile(
        &mut self,
        program: &mut Program<'p>,
        path: PathBuf,
        text: Vec<u8>,
    ) -> Result<Thunk<'p>, String> {
        let (context, _) = program.span_manager_mut().insert_source_context(text.len());
        let name = path.to_string_lossy().into_owned();
        let compiled = program.load_source(context, &text, true, &name);
        self.texts.push((context, path, text));
        compiled.map_err(|error| {
            let cause: &dyn Debug = match &error {
                LoadError::Lex(cause) => cause,
                LoadError::Parse(cause) => cause,
                LoadError::Analyze(cause) => cause,
            };
            let place = load_span(&error).and_then(|span| self.place(program, span));
            format!("{}: {}", place.unwrap_or(name), describe(cause))
        })
    }

    fn explain(&mut self, program: &Program<'p>, file: &str, error: &EvalError) -> String {
        let place = eval_span(error).find_map(|span| self.place(program, span));
        let cause = match &error.kind {
            EvalErrorKind::ExplicitError { message, .. } | EvalErrorKind::Other { message, .. } => {
                message.clone()
            }
            other => self.trouble.take().unwrap_or_else(|| describe(other)),
        };
        format!("{}: {cause}", place.as_deref().unwrap_or(file))
    }

    fn place(&self, program: &Program<'p>, span: SpanId) -> Option<String> {
        let (context, start, _) = program.span_manager().get_span(span);
        let (_, path, text) = self.texts.iter().find(|(known, ..)| *known == context)?;
        let line = text.get(..start)?.split(|byte| *byte == b'\n').count();
        Some(format!("{}: line {line}", path.display()))
    }

    /// The file that an import names, with its links resolved.
    fn locate(
        &mut self,
        program: &Program<'p>,
        from: SpanId,
        import: &str,
    ) -> Result<PathBuf, ImportError> {
        let (context, ..) = program.span_manager().get_span(from);
        let importer = self.texts.iter().find(|(known, ..)| *known == context);
        let beside = importer.and_then(|(_, path, _)| path.parent());
        let mut folders = beside.into_iter().chain(self.evaluation.libraries.iter().map(Path::new));
        let found = folders.find_map(|folder| {
            let path = self.root.join(folder).join(import).canonicalize().ok()?;
            Some(path.strip_prefix(self.root).ok().filter(|_| path.is_file())?.to_owned())
        });

        found.ok_or_else(|| {
            self.refuse(format!("import {import:?} is not a file of the repository"))
        })
    }

    fn refuse(&mut self, cause: String) -> ImportError {
        self.trouble = Some(cause);
        ImportError
    }
}

impl<'p> Callbacks<'p> for Session<'_, 'p> {
    fn import(
        &mut self,
        program: &mut Program<'p>,
        from: SpanId,
        path: &str,
    ) -> Result<Thunk<'p>, ImportError> {
        let path = self.locate(program, from, path)?;
        self.load(program, path).map_err(|cause| self.refuse(cause))
    }

    fn import_str(
        &mut self,
        program: &mut Program<'p>,
        from: SpanId,
        path: &str,
    ) -> Result<String, ImportError> {
        Ok(String::from_utf8_lossy(&self.import_bin(program, from, path)?).into_owned())
    }

    fn import_bin(
        &mut self,
        program: &mut Program<'p>,
        from: SpanId,
        path: &str,
    ) -> Result<Vec<u8>, ImportError> {
        let path = self.locate(program, from, path)?;
        std::fs::read(self.root.join(path)).map_err(|error| self.refuse(error.to_string()))
    }

    fn trace(&mut self, _: &mut Program<'p>, _: &str, _: &[EvalStackTraceItem]) {}

    fn native_call(
        &mut self,
        _: &mut Program<'p>,
        _: InternedStr<'p>,
        _: &[Value<'p>],
    ) -> Result<Value<'p>, NativeError> {
        Err(NativeError)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(main: &str) -> Result<String, String> {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().canonicalize().unwrap().join("repo");
        std::fs::create_dir_all(root.join("lib")).unwrap();
        std::fs::write(outer.path().join("outside.txt"), "private").unwrap();
        std::fs::write(root.join("lib/twice.libsonnet"), "function(n) 2 * n").unwrap();
        std::fs::write(root.join("main.jsonnet"), main).unwrap();

        let variable = |name: &str, value: &str, code| JsonnetVar {
            name: name.into(),
            value: value.into(),
            code,
        };
        let evaluation = Evaluation {
            files: vec!["main.jsonnet".into()],
            libraries: vec!["lib".into()],
            variables: vec![variable("v", "first", false), variable("v", "1 + 1", false)],
            arguments: vec![variable("n", "1 + 1", true)],
        };
        evaluate(&evaluation, &root)
    }

    #[test]
    fn variables_arguments_and_libraries_reach_the_program() {
        let output = run("function(n) [(import 'twice.libsonnet')(n), std.extVar('v')]");
        assert_eq!(output.unwrap(), r#"[[4, "1 + 1"]]"#);
    }

    #[test]
    fn errors_name_the_file_the_line_and_the_cause() {
        for (main, expected) in [
            ("{\n a: error 'not ready' }", "main.jsonnet: line 2: not ready"),
            ("\n\n{ a: nobody }", r#"main.jsonnet: line 3: unknown variable (name: "nobody")"#),
            ("\n{}.gone", r#"main.jsonnet: line 2: unknown object field (field_name: "gone")"#),
            ("\n{ a: }", "main.jsonnet: line 2: expected"),
            ("importstr '../outside.txt'", "is not a file of the repository"),
            ("local f(n) = 1 + f(n); f(1)", "stack overflow"),
        ] {
            let message = run(main).unwrap_err();
            assert!(message.contains(expected), "{message}");
        }
    }
}
