//! One kube-apiserver, with its controllers and a stand-in for the kubelet.

mod accounts;
mod api;
mod audit;
mod launch;
mod pods;

use std::{
    path::PathBuf,
    sync::{Arc, LazyLock},
};

use parking_lot::Mutex;

use self::api::Api;
pub use self::{accounts::Account, api::ApiError, audit::AuditEvent};
use crate::{Authority, Process, argosy, eventually, finish, free_port, scratch_dir, tools};

/// Its API calls are made as an administrator. It stops when dropped.
pub struct Cluster {
    pub name: String,
    /// `https://127.0.0.1:PORT`
    pub server: String,
    /// Signs the server's certificate, and client certificates that it accepts.
    pub authority: Authority,
    /// The administrator's.
    pub kubeconfig: PathBuf,
    home: PathBuf,
    port: u16,
    rebuilds: Mutex<usize>,
    api: Arc<Api>,
    apiserver: Mutex<Option<Process>>,
    controllers: Mutex<Option<Process>>,
}

impl Cluster {
    /// The cluster that the worlds of a run share. It has Argosy's CRDs.
    pub fn hub() -> Arc<Self> {
        static HUB: LazyLock<Arc<Cluster>> = LazyLock::new(|| Cluster::start_hub("hub").into());
        HUB.clone()
    }

    /// A second shared cluster, with controllers and without the CRDs.
    pub fn spoke() -> Arc<Self> {
        static SPOKE: LazyLock<Arc<Cluster>> = LazyLock::new(|| {
            let spoke = Cluster::start("spoke");
            spoke.start_controllers();
            spoke.into()
        });
        SPOKE.clone()
    }

    /// A bare API server for one test. It costs several seconds, so prefer the shared ones.
    pub fn start(name: &str) -> Self {
        let (home, port, authority) = (scratch_dir(name), free_port(), Authority::generate());
        let server = format!("https://127.0.0.1:{port}");
        let admin = Account::admin();
        launch::write_files(&home, &authority);

        let cluster = Self {
            name: name.to_owned(),
            kubeconfig: home.join(format!("{}.kubeconfig", admin.user)),
            api: Arc::new(Api::new(&server, &authority, &admin.token)),
            apiserver: Mutex::default(),
            controllers: Mutex::default(),
            rebuilds: Mutex::default(),
            server,
            authority,
            home,
            port,
        };

        cluster.kubeconfig_for(&admin);
        cluster.restart();
        cluster
    }

    /// With Argosy's CRDs and the controllers.
    pub fn start_hub(name: &str) -> Self {
        let cluster = Self::start(name);
        // The garbage collector would take half a minute to notice CRDs that come after it.
        cluster.install_crds();
        cluster.start_controllers();
        cluster
    }

    /// Applies the output of `argosy crds`, and waits until it is served.
    pub fn install_crds(&self) {
        self.apply_yaml(&finish(argosy().arg("crds"), "").success());
        for kind in ["Application", "ApplicationSet", "AppProject"] {
            eventually(|| self.try_list(kind, "default", ""));
        }
    }

    /// Garbage collection, namespace deletion, Deployments, StatefulSets, Jobs, and their pods.
    pub fn start_controllers(&self) {
        self.controllers.lock().get_or_insert_with(|| {
            pods::simulate(Arc::downgrade(&self.api));
            launch::controller_manager(&self.home, &self.kubeconfig)
        });
    }

    /// One of 512 other addresses of this API server, each of which registers as a cluster.
    pub fn alias(&self, number: usize) -> String {
        let letter = |(place, c): (usize, char)| {
            if number >> place & 1 == 1 { c.to_ascii_uppercase() } else { c }
        };
        format!(
            "https://{}:{}",
            "localhost".chars().enumerate().map(letter).collect::<String>(),
            self.port
        )
    }

    /// Kills the API server. Its objects stay in etcd.
    pub fn stop(&self) {
        self.apiserver.lock().take();
    }

    /// Starts the API server anew on the same port, and waits until it is ready.
    pub fn restart(&self) {
        self.stop();
        let apiserver = launch::apiserver(&self.home, self.port, &self.etcd_prefix());
        apiserver.wait_until(|| self.api.is_ready());
        *self.apiserver.lock() = Some(apiserver);
    }

    /// Puts an empty cluster behind the same address, with the same credentials.
    pub fn rebuild(&self) {
        let had_controllers = self.controllers.lock().take().is_some();
        *self.rebuilds.lock() += 1;
        self.restart();

        if had_controllers {
            *self.controllers.lock() =
                Some(launch::controller_manager(&self.home, &self.kubeconfig));
        }
    }

    /// The etcd that all clusters share.
    pub fn etcd_url() -> &'static str {
        &launch::ETCD.0
    }

    pub fn etcd_prefix(&self) -> String {
        format!("/{}-{}", self.port, self.rebuilds.lock())
    }

    /// Freezes the API server: connections stay open and nothing is answered.
    pub fn pause(&self) {
        self.apiserver.lock().iter().for_each(Process::pause);
    }

    pub fn resume(&self) {
        self.apiserver.lock().iter().for_each(Process::resume);
    }

    /// Runs kubectl as the administrator, with this text as its input. It must succeed.
    #[track_caller]
    pub fn kubectl(&self, arguments: &[&str], input: &str) -> String {
        let mut kubectl = tools::command("kubectl");
        kubectl.env("KUBECONFIG", &self.kubeconfig).env("KUBECACHEDIR", self.home.join("kubectl"));
        finish(kubectl.args(arguments), input).success()
    }
}
