//! What a comparison says about an Application: sync, health, resources and warnings.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use argosy_model::names::annotation::COMPARE_OPTIONS;
use argosy_model::sync::Differences;
use argosy_model::{
    Application, ApplicationStatus, ApplicationSummary, HealthStatus, HealthStatusCode, ObjectKey,
    ResourceStatus, SyncStatusCode,
};

use super::{Condition, shorten};
use crate::compare::{Comparison, Present, Verdict};
use crate::desired::{Consent, Manifest, Options};
use crate::object::Object;
use crate::scope::{Scope, is_own_key, options_of};

#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub sync: SyncStatusCode,
    pub health: HealthStatusCode,
    pub resources: Vec<ResourceStatus>,
    pub summary: ApplicationSummary,
    pub conditions: Vec<Condition>,
    /// What is out of sync and not already on its way out.
    pub discrepancies: Vec<Discrepancy>,
    /// Objects that are as Git has them, but do not tell that Git names all of that.
    pub unrecorded: Vec<ObjectKey>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Discrepancy {
    pub key: ObjectKey,
    pub remedy: Remedy,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    Apply,
    Prune,
    /// Extraneous, and protected from pruning.
    Spare,
}

impl fmt::Display for Discrepancy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.key, self.detail)
    }
}

impl Findings {
    pub fn of(comparison: &Comparison<'_>, app: &Application, scope: &Scope) -> Self {
        let options = options_of(app);
        let sync = if app.namespace_metadata_changed() {
            SyncStatusCode::OutOfSync
        } else {
            SyncStatusCode::Synced
        };

        let mut findings =
            Self { sync, conditions: comparison.desired.warnings.clone(), ..Self::default() };
        findings.warn_of_options(options.unknown(), "the Application");
        for manifest in comparison.desired.resources.values() {
            findings.add_desired(manifest, comparison, options.on(&manifest.body), scope);
        }

        for leftover in &comparison.leftovers {
            findings.add_leftover(leftover, comparison, options);
        }

        findings.resources.sort_by_cached_key(ResourceStatus::key);
        findings.assess(&comparison.live, app);
        findings
    }

    /// When nothing could be compared. The resources stay listed, as they say which kinds to watch.
    pub fn unknown(stored: &ApplicationStatus, cause: Condition) -> Self {
        let forget = |resource: &ResourceStatus| ResourceStatus {
            status: resource.status.map(|_| SyncStatusCode::Unknown),
            health: None,
            requires_pruning: false,
            ..resource.clone()
        };

        let (resources, summary) =
            (stored.resources.iter().map(forget).collect(), stored.summary.clone());
        Self { resources, summary, conditions: vec![cause], ..Self::default() }
    }

    /// Fills in the health and the summary, which need no render.
    pub fn assess(&mut self, live: &BTreeMap<ObjectKey, Present>, app: &Application) {
        let (mut images, mut urls) = (BTreeSet::new(), BTreeSet::new());
        let (mut expected, mut found) = (0, 0);
        self.health = HealthStatusCode::Healthy;
        for resource in self.resources.iter_mut().filter(|resource| !resource.hook) {
            let key = resource.key();
            expected += 1;
            let Some(Present { facts, .. }) = live.get(&key) else {
                resource.health = Some(HealthStatus::new(HealthStatusCode::Missing, ""));
                continue;
            };
            found += 1;
            resource.health = facts.health.as_ref().map(lasting_part);
            images.extend(&facts.images);
            urls.extend(&facts.urls);
            let counted = facts.health.as_ref().filter(|_| facts.counts && !is_own_key(&key, app));
            if let Some(health) = counted.filter(|health| health.status.is_worse_than(self.health))
            {
                self.health = health.status;
            }
        }

        if expected > 0 && found == 0 {
            self.health = HealthStatusCode::Missing;
        }

        let (images, external_urls) =
            (images.into_iter().cloned().collect(), urls.into_iter().cloned().collect());
        self.summary = ApplicationSummary { external_urls, images, ..app.status.summary };
    }

    pub fn differences(&self, app: &Application) -> Differences {
        let count = |remedy| self.discrepancies.iter().filter(|it| it.remedy == remedy).count();
        Differences {
            to_apply: count(Remedy::Apply),
            to_prune: count(Remedy::Prune),
            protected: count(Remedy::Spare),
            unrecorded: self.unrecorded.len(),
            namespace_metadata: self.sync != SyncStatusCode::Unknown
                && app.namespace_metadata_changed(),
            emptied: self.resources.iter().all(|it| it.requires_pruning || it.hook),
        }
    }

    fn add_desired(
        &mut self,
        manifest: &Manifest,
        comparison: &Comparison<'_>,
        options: Options<'_>,
        scope: &Scope,
    ) {
        let (key, instance) = (&manifest.key, scope.instance.as_str());
        let detail = match comparison.verdicts.get(key) {
            Some(Verdict::Synced { flaws, recorded }) => {
                // Recreating an object would be too high a price for its record.
                if !recorded && !options.enabled("Force") {
                    self.unrecorded.push(key.clone());
                }
                let warn = |flaws| Condition::new("ManifestWarning", format!("{key}: {flaws}"));
                self.conditions.extend(flaws.as_deref().map(warn));
                None
            }
            Some(Verdict::Differs { fields }) => Some(&**fields),
            Some(Verdict::Refused) => Some("the API server refuses the change"),
            None => Some("missing"),
        };
        if let Some(detail) = detail {
            self.sync = SyncStatusCode::OutOfSync;
            self.discrepancies.push(Discrepancy {
                key: key.clone(),
                remedy: Remedy::Apply,
                detail: detail.to_owned(),
            });
        }
        let owner = comparison.live.get(key).and_then(|present| present.object.owner.as_deref());
        if let Some(owner) = owner.filter(|owner| *owner != instance) {
            let message = format!("{key} is part of Applications {instance} and {owner}");
            self.conditions.push(Condition::new("SharedResourceWarning", message));
        }
        self.warn_of_options(Options::new(&[]).on(&manifest.body).unknown(), key);

        let status = match detail {
            // What the project forbids was not looked at.
            Some(_) if scope.prohibition(key).is_some() => SyncStatusCode::Unknown,
            Some(_) => SyncStatusCode::OutOfSync,
            None => SyncStatusCode::Synced,
        };
        self.resources.push(ResourceStatus { status: Some(status), ..listing(manifest, options) });
    }

    fn add_leftover(
        &mut self,
        object: &Manifest,
        comparison: &Comparison<'_>,
        options: Options<'_>,
    ) {
        let (is_protected, options) =
            (comparison.protection(object, options).is_some(), options.on(&object.body));
        if !comparison.is_extraneous(object) {
            return self.resources.push(ResourceStatus { hook: true, ..listing(object, options) });
        }

        let tolerated =
            object.body.annotation_list(COMPARE_OPTIONS).any(|option| option == "IgnoreExtraneous");
        if !tolerated {
            self.sync = SyncStatusCode::OutOfSync;
        }

        if !tolerated && !comparison.is_deleting(&object.key) {
            let remedy = if is_protected { Remedy::Spare } else { Remedy::Prune };
            self.discrepancies.push(Discrepancy {
                key: object.key.clone(),
                remedy,
                detail: "not in Git".into(),
            });
        }

        let status = Some(SyncStatusCode::OutOfSync);
        self.resources.push(ResourceStatus {
            status,
            requires_pruning: true,
            ..listing(object, options)
        });
    }

    fn warn_of_options<'a>(
        &mut self,
        unknown: impl Iterator<Item = &'a str>,
        place: impl fmt::Display,
    ) {
        let warn = |option| {
            Condition::new(
                "SyncOptionWarning",
                format!("{place} has the unknown sync option {option:?}"),
            )
        };
        self.conditions.extend(unknown.map(warn));
    }
}

fn listing(manifest: &Manifest, options: Options<'_>) -> ResourceStatus {
    let ObjectKey { group, kind, namespace, name } = manifest.key.clone();
    ResourceStatus {
        group,
        version: manifest.body.version().to_owned(),
        kind,
        namespace,
        name,
        sync_wave: options.wave(),
        requires_deletion_confirmation: [options.pruning(), options.deletion()]
            .contains(&Consent::OnConfirmation),
        ..ResourceStatus::default()
    }
}

/// A message of progress changes with every pod, and each change would be a write.
fn lasting_part(health: &HealthStatus) -> HealthStatus {
    let lasting =
        !matches!(health.status, HealthStatusCode::Healthy | HealthStatusCode::Progressing);
    HealthStatus::new(
        health.status,
        if lasting { shorten(health.message.clone()) } else { String::new() },
    )
}
