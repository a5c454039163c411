//! Tokens of project roles. Argo CD records each in both the spec and the status, and so do we.

use argosy_model::{AppProject, JwtToken};

use super::named;
use crate::api::Call;
use crate::auth::Origin;
use crate::auth::accounts::IssuedToken;
use crate::auth::tokens::sign;
use crate::error::{CallError, Outcome};
use crate::handlers::account::check_room;
use crate::handlers::edit::modify;
use crate::json::to_json;
use crate::messages::{
    CreateTokenResponse, Empty, ProjectTokenCreateRequest, ProjectTokenDeleteRequest,
};
use crate::rbac::PROJECTS;

pub async fn create(
    call: Call,
    request: ProjectTokenCreateRequest,
) -> Outcome<CreateTokenResponse> {
    let issued = IssuedToken::new(&request.id, request.expires_in)?;
    let subject = format!("proj:{}:{}", request.project, request.role);
    let token = sign(&call.api.config(), &issued.claims(&subject))?;
    let add = |tokens: &mut Vec<JwtToken>| {
        tokens.retain(|token| token.exp == 0 || token.exp > issued.iat);
        check_room(&tokens.iter().map(|token| token.id.as_str()).collect::<Vec<_>>(), &issued.id)?;
        tokens.insert(
            0,
            JwtToken {
                iat: issued.iat,
                exp: issued.exp.unwrap_or_default(),
                id: issued.id.clone(),
            },
        );
        Ok(())
    };

    edit(&call, (&request.project, &request.role), &add, "created").await?;
    Ok(CreateTokenResponse { token })
}

pub async fn delete(call: Call, request: ProjectTokenDeleteRequest) -> Outcome<Empty> {
    let (id, issued_at) = (request.id.as_str(), request.iat);
    let remove = |tokens: &mut Vec<JwtToken>| {
        let before = tokens.len();
        tokens.retain(|token| if id.is_empty() { token.iat != issued_at } else { token.id != id });
        let name = if id.is_empty() { issued_at.to_string() } else { id.to_owned() };
        if tokens.len() < before { Ok(()) } else { Err(CallError::not_found("token", &name)) }
    };
    edit(&call, (&request.project, &request.role), &remove, "deleted").await.map(|()| Empty {})
}

async fn edit(
    call: &Call,
    (project, name): (&str, &str),
    change: &(dyn Fn(&mut Vec<JwtToken>) -> Outcome<()> + Sync),
    action: &str,
) -> Outcome<()> {
    let decide = |current: &AppProject| {
        let AppProject { mut spec, mut status, metadata } = current.clone();
        let role = spec.roles.iter_mut().find(|role| role.name == name);
        let is_member = call.caller.origin == Origin::Provider
            && role.as_ref().is_some_and(|role| {
                role.groups.iter().any(|group| call.caller.groups.contains(group))
            });
        if !is_member {
            call.rights().require(PROJECTS, "update", &metadata.name)?;
        }
        let role = role.ok_or_else(|| CallError::not_found("role", name))?;
        let recorded = &mut status.jwt_tokens_by_role.entry(name.to_owned()).or_default().items;
        let only_declared: Vec<_> =
            role.jwt_tokens.iter().filter(|token| !recorded.contains(token)).cloned().collect();
        recorded.extend(only_declared);
        change(recorded)?;
        role.jwt_tokens.clone_from(recorded);
        Ok(vec![("/spec/roles", to_json(&spec.roles)), ("/status", to_json(&status))])
    };

    let project = modify(call.hub().projects(), &named(call, project).await?, &decide).await?;
    call.record(&*project, "ResourceUpdated", &format!("{action} a token of role {name}"));
    Ok(())
}
