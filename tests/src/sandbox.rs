//! What one run owns: a temporary folder, a process group, ports and names.

use std::{
    env, fs,
    net::{Ipv4Addr, TcpListener, TcpStream},
    ops::Range,
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

use parking_lot::Mutex;

/// Waits for the end of its input, which comes when this process ends, however it ends.
const JANITOR: &str = r#"
read -r _
kill -s KILL -- "-$1" 2>/dev/null
if [ -n "${KEEP_LOGS:-}" ]; then echo "Logs are kept in $2" >&2; exit; fi
for _ in 1 2 3; do rm -rf "$2" 2>/dev/null && exit; sleep 1; done
"#;

struct Sandbox {
    folder: PathBuf,
    /// Leads the process group that every child joins.
    leader: Child,
    _janitor: Child,
}

static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| {
    let folder = tempfile::Builder::new().prefix("argosy-").tempdir();
    let folder = folder.expect("could not make a temporary folder").keep();
    let leader = shell("read -r _", &[]);
    let janitor = shell(JANITOR, &[&leader.id().to_string(), &folder.to_string_lossy()]);
    Sandbox { folder, leader, _janitor: janitor }
});

/// In a process group of its own, so that Ctrl-C does not reach it.
fn shell(script: &str, arguments: &[&str]) -> Child {
    let mut command = Command::new("sh");
    command.args(["-c", script, "sh"]).args(arguments).stdin(Stdio::piped()).process_group(0);
    command.current_dir(env::temp_dir()).spawn().expect("could not start sh")
}

pub(crate) fn process_group() -> i32 {
    SANDBOX.leader.id().cast_signed()
}

fn next_number() -> usize {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    COUNT.fetch_add(1, Ordering::Relaxed)
}

/// A new, empty folder that is removed when the run ends, unless `KEEP_LOGS` is set.
pub fn scratch_dir(label: &str) -> PathBuf {
    let folder = SANDBOX.folder.join(format!("{label}-{}", next_number()));
    fs::create_dir_all(&folder).expect("could not make a scratch folder");
    folder
}

/// A short DNS label made from the test's name. No such label is the start of another.
pub fn unique_name() -> String {
    let test = thread::current().name().unwrap_or("test").to_lowercase();
    let words = test.rsplit("::").next().unwrap_or_default().chars().take(14);
    let words: String = words.map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    format!("{}-{:04}", words.trim_matches('-'), next_number())
}

/// A port below the ephemeral range, so that no outgoing connection takes it first.
///
/// Runs on one machine do not collide: each claims a block by listening on its first port.
pub fn free_port() -> u16 {
    const BLOCK: u16 = 100;
    static UNUSED: Mutex<Range<u16>> = Mutex::new(0..0);
    static CLAIMS: Mutex<Vec<TcpListener>> = Mutex::new(Vec::new());

    let mut unused = UNUSED.lock();
    loop {
        if let Some(port) = unused.find(|port| !listening(*port)) {
            return port;
        }
        let claim = |first| Some((first, TcpListener::bind((Ipv4Addr::LOCALHOST, first)).ok()?));
        let block = (12_000..32_000).step_by(BLOCK.into()).find_map(claim);
        let (first, listener) = block.expect("no block of ports is free");
        CLAIMS.lock().push(listener);
        *unused = first + 1..first + BLOCK;
    }
}

pub fn listening(port: u16) -> bool {
    TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok()
}
