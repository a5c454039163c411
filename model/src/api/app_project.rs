//! The limits on a group of Applications. The `project` module applies them.

use std::collections::BTreeMap;

use super::{ApplicationDestination, ObjectMeta};

api_types! {
    /// Says where Applications may come from and go, what they may hold and when they may sync.
    pub struct AppProject {
        metadata: ObjectMeta [Required],
        /// The rules.
        spec: AppProjectSpec [Required],
        status: AppProjectStatus,
    }

    pub struct AppProjectSpec {
        description: String,
        /// Globs of permitted repositories. One that starts with `!` forbids.
        source_repos: Vec<String>,
        /// Namespaces besides the operator's whose Applications may use the project.
        source_namespaces: Vec<String>,
        /// Globs of permitted clusters and namespaces. One that starts with `!` forbids.
        destinations: Vec<ApplicationDestination>,
        /// Permits only clusters whose Secret names this project.
        permit_only_project_scoped_clusters: bool,
        /// The ServiceAccounts that syncs impersonate. The first match is used.
        destination_service_accounts: Vec<ApplicationDestinationServiceAccount>,
        /// Permitted cluster-scoped objects. Without it, none is.
        cluster_resource_whitelist: Vec<ClusterResourceRestrictionItem>,
        /// Forbidden cluster-scoped objects.
        cluster_resource_blacklist: Vec<ClusterResourceRestrictionItem>,
        /// Permitted namespaced kinds. Without it, all are.
        namespace_resource_whitelist: Option<Vec<KindPattern>>,
        /// Forbidden namespaced kinds.
        namespace_resource_blacklist: Vec<KindPattern>,
        /// When syncs may run.
        sync_windows: Vec<SyncWindow>,
        /// Looks for objects in destination namespaces that no Application manages.
        orphaned_resources: Option<OrphanedResourcesMonitorSettings>,
        /// GnuPG keys, one of which must have signed each revision.
        signature_keys: Vec<SignatureKey>,
        /// The same for each repository by itself. It replaces `signatureKeys`.
        source_integrity: Option<SourceIntegrity>,
        /// Rights within the project, for groups and tokens.
        roles: Vec<ProjectRole>,
    }

    pub struct ApplicationDestinationServiceAccount {
        server: String [Required],
        namespace: String,
        /// `name` in the destination namespace, or `namespace:name`.
        default_service_account: String [Required],
    }

    /// Globs of a group and a kind.
    pub struct KindPattern {
        group: String [Required],
        kind: String [Required],
    }

    /// Globs of a group, a kind and a name.
    pub struct ClusterResourceRestrictionItem {
        group: String [Required],
        kind: String [Required],
        /// Empty means every name.
        name: String,
    }

    pub struct SyncWindow {
        /// allow or deny.
        kind: String,
        /// When the window opens, as five cron fields.
        schedule: String,
        /// How long it stays open, such as `1h30m`.
        duration: String,
        /// The schedule's IANA time zone. The default is UTC.
        time_zone: String,
        /// Globs of Application names.
        applications: Vec<String>,
        /// Globs of destination namespaces.
        namespaces: Vec<String>,
        /// Globs of cluster names or URLs.
        clusters: Vec<String>,
        /// Applies only where every list that is set matches, in place of any.
        and_operator: bool,
        /// Lets manual syncs through when the window would hold them.
        manual_sync: bool,
        /// Lets a sync that was allowed to start run on when the window would hold it.
        sync_overrun: bool,
        description: String,
    }

    pub struct OrphanedResourcesMonitorSettings {
        /// Reports orphans in a condition.
        warn: Option<bool>,
        /// Globs of objects that are not orphans.
        ignore: Vec<OrphanedResourceKey>,
    }

    pub struct OrphanedResourceKey {
        group: String,
        kind: String,
        name: String,
    }

    pub struct SignatureKey {
        key_id: String as "keyID" [Required],
    }

    pub struct SourceIntegrity {
        git: SourceIntegrityGit,
    }

    pub struct SourceIntegrityGit {
        /// The first that names a repository is its policy.
        policies: Vec<SourceIntegrityGitPolicy>,
    }

    pub struct SourceIntegrityGitPolicy {
        repos: Vec<SourceIntegrityGitPolicyRepo>,
        gpg: SourceIntegrityGitPolicyGpg,
    }

    pub struct SourceIntegrityGitPolicyRepo {
        /// A glob. One that starts with `!` leaves out.
        url: String,
    }

    pub struct SourceIntegrityGitPolicyGpg {
        /// none, head, or strict for the whole history since the last sealing commit.
        mode: String,
        keys: Vec<String>,
    }

    pub struct ProjectRole {
        name: String [Required],
        description: String,
        /// RBAC lines whose subject is `proj:PROJECT:ROLE`.
        policies: Vec<String>,
        /// Single sign-on groups that have the role.
        groups: Vec<String>,
        jwt_tokens: Vec<JwtToken>,
    }

    /// The record of an issued token. Removing it revokes the token.
    pub struct JwtToken {
        /// When it was issued, in Unix seconds.
        iat: i64 [Required],
        /// When it expires, in Unix seconds.
        exp: i64,
        id: String,
    }

    pub struct AppProjectStatus {
        jwt_tokens_by_role: BTreeMap<String, JwtTokens>,
    }

    pub struct JwtTokens {
        items: Vec<JwtToken>,
    }
}
