//! A control namespace with an operator, set up as a user's cluster has it.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};

use crate::{
    Account, AuditEvent, Case, Cluster, GitServer, Operator,
    manifests::{self, in_namespace, merged, strings},
    scratch_dir, unique_name,
};

pub const IN_CLUSTER: &str = "https://kubernetes.default.svc";
const PART_OF: (&str, &str) = ("app.kubernetes.io/part-of", "argocd");

pub struct World {
    /// Declared first, so that it stops before its cluster does.
    pub operator: Operator,
    pub hub: Arc<Cluster>,
    /// The control namespace.
    pub namespace: String,
    /// Who the operator is, in every cluster.
    pub account: Account,
}

impl World {
    /// The world that tests share, with its operator running. Leave its settings and operator be.
    pub fn shared() -> &'static Self {
        static WORLD: LazyLock<World> =
            LazyLock::new(|| World::on(Cluster::hub(), "argocd").started());
        &WORLD
    }

    /// A control namespace and an operator for one test, on the shared API server. It is cheap.
    /// The operator is not started, so that settings and flags can come first.
    pub fn private() -> Self {
        Self::on(Cluster::hub(), &format!("control-{}", unique_name()))
    }

    /// As [`World::private`], on any cluster that has the CRDs.
    pub fn on(hub: Arc<Cluster>, namespace: &str) -> Self {
        let account = Account::fresh();
        let operator = Operator::new(namespace, hub.kubeconfig_for(&account));
        let world = Self { operator, hub, namespace: namespace.to_owned(), account };
        world.hub.apply(manifests::namespace(namespace));
        world.create("AppProject", "default", manifests::open_project_spec());
        world
    }

    #[track_caller]
    pub fn started(self) -> Self {
        self.operator.start();
        self
    }

    /// Another operator for the same namespace, not yet started, and the account that it uses.
    pub fn replica(&self) -> (Operator, Account) {
        let account = Account::fresh();
        (Operator::new(&self.namespace, self.hub.kubeconfig_for(&account)), account)
    }

    /// The operator's, with the control namespace as its default.
    pub fn kubeconfig(&self) -> PathBuf {
        let file = scratch_dir("kubeconfig").join("config");
        let mut config = Cluster::joint_kubeconfig(&[&self.hub]);
        config["users"][0]["user"]["token"] = self.account.token.as_str().into();
        config["contexts"][0]["context"]["namespace"] = self.namespace.as_str().into();
        std::fs::write(&file, config.to_string()).expect("could not write a kubeconfig");
        file
    }

    /// Registers another address of `cluster` as the cluster `name`, confined to one namespace.
    #[track_caller]
    pub fn register_alias(
        &self,
        cluster: &Cluster,
        number: usize,
        name: &str,
        labels: &[(&str, &str)],
    ) {
        cluster.apply(manifests::namespace(name));
        let config = cluster.credentials(&self.account).to_string();
        let data = [
            ("name", name),
            ("server", &cluster.alias(number)),
            ("config", &config),
            ("namespaces", name),
        ];

        let labels = [labels, &[("argocd.argoproj.io/secret-type", "cluster")]].concat();
        self.labelled_secret(&format!("cluster-{name}"), &data, &labels);
    }

    /// A name and a repository for one test.
    pub fn case(&self) -> Case<'_> {
        let name = unique_name();
        Case { repo: GitServer::shared().repo(&name), name, world: self }
    }

    /// The shared second cluster, registered here as `spoke` with the label `env=prod`.
    pub fn spoke(&self) -> Arc<Cluster> {
        let spoke = Cluster::spoke();
        self.register(&spoke, &[("env", "prod")]);
        spoke
    }

    /// Writes the Secret `cluster-NAME`.
    #[track_caller]
    pub fn register(&self, cluster: &Cluster, labels: &[(&str, &str)]) {
        let config = cluster.credentials(&self.account).to_string();
        let data = [("name", &*cluster.name), ("server", &cluster.server), ("config", &config)];
        let labels = [labels, &[("argocd.argoproj.io/secret-type", "cluster")]].concat();
        self.labelled_secret(&format!("cluster-{}", cluster.name), &data, &labels);
    }

    /// A Secret in the control namespace, labelled as part of Argo CD.
    #[track_caller]
    pub fn secret(&self, name: &str, data: &[(&str, &str)]) {
        self.labelled_secret(name, data, &[PART_OF]);
    }

    /// A Secret of a type such as `repository`, `repo-creds` or `cluster`.
    #[track_caller]
    pub fn typed_secret(&self, secret_type: &str, name: &str, data: &[(&str, &str)]) {
        self.labelled_secret(name, data, &[("argocd.argoproj.io/secret-type", secret_type)]);
    }

    #[track_caller]
    pub fn labelled_secret(&self, name: &str, data: &[(&str, &str)], labels: &[(&str, &str)]) {
        let mut secret = in_namespace(manifests::secret(name, data), &self.namespace);
        secret["metadata"]["labels"] = strings(labels);
        self.hub.apply(secret);
    }

    /// Merges keys into a ConfigMap of the control namespace, making it if need be.
    /// `null` removes a key.
    #[track_caller]
    pub fn configure(&self, config_map: &str, data: Value) {
        let metadata =
            json!({"name": config_map, "namespace": self.namespace, "labels": strings(&[PART_OF])});
        self.hub.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}));
        self.hub.patch("ConfigMap", config_map, &self.namespace, json!({"data": data}));
    }

    /// Applies an Application, ApplicationSet or AppProject. Call it again to replace the spec.
    #[track_caller]
    pub fn create(&self, kind: &str, name: &str, spec: Value) -> Value {
        self.create_with(kind, name, spec, json!({}))
    }

    /// With more metadata, such as labels, annotations, finalizers or another namespace.
    #[track_caller]
    pub fn create_with(&self, kind: &str, name: &str, spec: Value, metadata: Value) -> Value {
        let metadata = merged(json!({"name": name, "namespace": self.namespace}), metadata);
        let version = argosy_model::API_VERSION;
        self.hub
            .apply(json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}))
    }

    /// The operator's requests to the hub, oldest first.
    pub fn requests(&self) -> Vec<AuditEvent> {
        self.hub.requests_by(&self.account.user)
    }

    pub fn writes(&self) -> Vec<AuditEvent> {
        self.requests().into_iter().filter(AuditEvent::is_write).collect()
    }
}
