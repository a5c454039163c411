//! An Application's objects side by side, for the API and the web pages. It reads on demand, so
//! any replica can answer, and nothing leaves here with a Secret's value in it.

use std::sync::Arc;

use argosy_model::sync::RequestedSources;
use argosy_model::{Application, ObjectKey, mask};
use argosy_sources::Refresh;
use serde_json::Value;

use crate::compare::{Comparison, Judge, find_orphans, watch_orphans};
use crate::controller::{Engine, Memos, Problem, Target};
use crate::desired::{Desired, Manifest};
use crate::diff::{self, Difference};
use crate::object::Object;
use crate::scope::Scope;
use crate::status::Findings;

#[derive(Clone, Debug, Default)]
pub struct ResourceView {
    pub key: ObjectKey,
    pub version: String,
    pub hook: bool,
    pub modified: bool,
    pub target: Option<Value>,
    pub live: Option<Value>,
    /// The live object without its status, the server's metadata and the ignored fields.
    pub normalized_live: Option<Value>,
    /// The same of what a sync would leave.
    pub predicted_live: Option<Value>,
    pub differences: Vec<Difference>,
}

/// An Application's manifests, and what comparing them takes. Nothing of it is remembered.
struct Inspection {
    scope: Scope,
    desired: Desired,
    memos: Memos,
}

impl Inspection {
    /// An empty revision, or none, is that source's target.
    async fn at(engine: &Engine, app: &Application, revisions: &[String]) -> Result<Self, Problem> {
        let scope = engine.scope(Arc::new(app.clone()))?;
        let requested = scope.requested().overridden_by(revisions);
        let refresh =
            if revisions.iter().all(String::is_empty) { Refresh::Cached } else { Refresh::Normal };

        Self::of(engine, scope, requested, refresh).await
    }

    async fn of(
        engine: &Engine,
        scope: Scope,
        sources: RequestedSources,
        refresh: Refresh,
    ) -> Result<Self, Problem> {
        let desired = Target::render(&engine.sources, &scope, sources, refresh)
            .await?
            .desired(&scope)
            .await?;

        Ok(Self { scope, desired, memos: Memos::default() })
    }

    async fn compare<'a>(
        &'a self,
        engine: &'a Engine,
    ) -> Result<(Comparison<'a>, Judge<'a>), Problem> {
        let judge = self.memos.judge(&self.scope, &engine.counters);

        Ok((Comparison::new(&self.desired, &judge, &mut None).await?, judge))
    }
}

pub async fn manifests(
    engine: &Engine,
    app: &Application,
    revisions: &[String],
) -> Result<Vec<Value>, Problem> {
    let Inspection { scope, desired, .. } = Inspection::at(engine, app, revisions).await?;

    let mut objects: Vec<Value> =
        desired.manifests().map(|manifest| manifest.body.clone()).collect();
    for object in &mut objects {
        conceal(&scope, &mut [Some(object)]);
    }

    Ok(objects)
}

pub async fn resources(
    engine: &Engine,
    app: &Application,
    revisions: &[String],
) -> Result<Vec<ResourceView>, Problem> {
    let inspection = Inspection::at(engine, app, revisions).await?;
    let (comparison, judge) = inspection.compare(engine).await?;

    let mut views = Vec::new();
    for manifest in inspection.desired.resources.values() {
        views.push(desired_view(manifest, &comparison, &judge).await);
    }

    views.extend(comparison.leftovers.iter().map(|leftover| ResourceView {
        key: leftover.key.clone(),
        version: leftover.body.version().to_owned(),
        hook: !comparison.is_extraneous(leftover),
        modified: comparison.is_extraneous(leftover),
        live: Some(leftover.body.clone()),
        normalized_live: Some(diff::content(leftover.body.clone(), false)),
        ..ResourceView::default()
    }));

    for ResourceView { target, live, normalized_live, predicted_live, .. } in &mut views {
        conceal(
            &inspection.scope,
            &mut [target, live, normalized_live, predicted_live].map(Option::as_mut),
        );
    }
    Ok(views)
}

/// How Argosy's view of an Application differs from its stored status.
pub async fn disagreements(engine: &Engine, app: &Application) -> Result<Vec<String>, Problem> {
    let inspection = Inspection::at(engine, app, &[]).await?;
    let findings = Findings::of(&inspection.compare(engine).await?.0, app, &inspection.scope);

    let mut found = crate::controller::disagreements(&app.status, &findings);
    found.extend(inspection.scope.unknown_field().map(|it| it.to_string()));
    Ok(found)
}

pub async fn prunable(
    engine: &Engine,
    app: &Application,
    sources: Option<RequestedSources>,
) -> Result<Vec<ObjectKey>, Problem> {
    let scope = engine.scope(Arc::new(app.clone()))?;
    let sources = sources.unwrap_or_else(|| scope.requested());
    let inspection = Inspection::of(engine, scope, sources, Refresh::Cached).await?;

    let (comparison, options) = (inspection.compare(engine).await?.0, inspection.scope.options());
    let going = comparison.extraneous().filter(|it| comparison.protection(it, options).is_none());
    Ok(going.map(|object| object.key.clone()).collect())
}

pub async fn orphans(engine: &Engine, app: &Application) -> Result<Vec<ObjectKey>, Problem> {
    let scope = engine.scope(Arc::new(app.clone()))?;
    scope.check(&app.spec.deployed_sources())?;
    let Some(watch_guard) = watch_orphans(&scope, &*scope.live.discovery().await?) else {
        return Ok(Vec::new());
    };
    Ok(find_orphans(&scope, &watch_guard, &engine.hub).await)
}

async fn desired_view(
    manifest: &Manifest,
    comparison: &Comparison<'_>,
    judge: &Judge<'_>,
) -> ResourceView {
    let mut view = ResourceView {
        key: manifest.key.clone(),
        version: manifest.body.version().to_owned(),
        modified: !comparison.is_synced(&manifest.key),
        target: Some(manifest.body.clone()),
        predicted_live: Some(manifest.body.clone()),
        ..ResourceView::default()
    };

    let Some(live) = comparison.live.get(&manifest.key).map(|present| present.object.parse())
    else {
        return view;
    };

    let ignored = judge.ignored(manifest).unwrap_or_default();
    let predicted = if !view.modified {
        live.clone()
    } else if let Ok(applied) =
        judge.dry_run(manifest, Some(live.clone()), &ignored, &comparison.discovery).await
    {
        applied.after
    } else {
        diff::merge(manifest, &ignored, &live, judge.method(manifest))
    };

    let [before, after] =
        [live.clone(), predicted].map(|object| judge.content(manifest, ignored.strip(object)));
    view.differences = diff::differences(&before, &after, &live);
    ResourceView {
        live: Some(live),
        normalized_live: Some(before),
        predicted_live: Some(after),
        ..view
    }
}

fn conceal(scope: &Scope, versions: &mut [Option<&mut Value>]) {
    mask::secret_versions(versions);
    let names: Vec<&str> =
        scope.settings.sensitive_annotations.iter().map(String::as_str).collect();
    mask::secret_annotations(versions, &names);
}
