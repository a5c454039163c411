//! Local accounts, their passwords and their API tokens.

use argosy_model::Config;
use chrono::Utc;
use regex::Regex;

use crate::api::Call;
use crate::auth::accounts::{self, Account, IssuedToken};
use crate::auth::{Capability, Origin, password, tokens};
use crate::error::{CallError, Code, Outcome};
use crate::messages::{
    self, AccountsList, CanIRequest, CanIResponse, CreateTokenRequest, CreateTokenResponse,
    DeleteTokenRequest, Empty, GetAccountRequest, Token, UpdatePasswordRequest,
};
use crate::rbac::ACCOUNTS;
use crate::stored::{Document, SERVER_SECRET};

/// `argocd-secret` holds every account's tokens, and a Secret holds a mebibyte.
pub(super) const MAX_TOKENS: usize = 200;
const FRESH_LOGIN_SECONDS: i64 = 300;
const RESOURCES: [&str; 12] = [
    "accounts",
    "applications",
    "applicationsets",
    "certificates",
    "clusters",
    "exec",
    "extensions",
    "gpgkeys",
    "logs",
    "projects",
    "repositories",
    "write-repositories",
];
const ACTIONS: [&str; 8] =
    ["action", "create", "delete", "get", "invoke", "override", "sync", "update"];

pub fn can_i(call: &Call, request: &CanIRequest) -> Outcome<CanIResponse> {
    let (resource, action) = (request.resource.as_str(), request.action.as_str());
    if !RESOURCES.contains(&resource) {
        return Err(CallError::invalid(format!(
            "the resource must be one of {}",
            RESOURCES.join(", ")
        )));
    }

    if !ACTIONS.contains(&action.split('/').next().unwrap_or_default()) {
        return Err(CallError::invalid(format!(
            "the action must be one of {}",
            ACTIONS.join(", ")
        )));
    }

    let allowed = call.rights().allow(resource, action, &request.subresource);
    Ok(CanIResponse { value: if allowed { "yes" } else { "no" }.to_owned() })
}

pub fn list(call: &Call) -> AccountsList {
    let (config, rights) = (call.api.config(), call.rights());
    let mut accounts = Account::all(&config);
    accounts
        .retain(|one| call.caller.is_account(one.name) || rights.allow(ACCOUNTS, "get", one.name));
    AccountsList { items: accounts.iter().map(shown).collect() }
}

pub fn get(call: &Call, request: &GetAccountRequest) -> Outcome<messages::Account> {
    Ok(shown(&named(call, &request.name, &call.api.config())?))
}

fn named<'a>(call: &'a Call, name: &'a str, config: &'a Config) -> Outcome<Account<'a>> {
    let name = match (name, &call.caller.origin) {
        ("", Origin::Account(_)) => &call.caller.subject,
        ("", _) => return Err(CallError::invalid("name a local account")),
        (name, _) => name,
    };
    Account::find(config, name).ok_or_else(|| CallError::not_found("account", name))
}

fn shown(account: &Account) -> messages::Account {
    let capabilities =
        [Capability::Login, Capability::ApiKey].into_iter().filter(|one| account.can(*one));
    let tokens = account.tokens().into_iter().rev().map(|token| Token {
        id: token.id,
        issued_at: token.iat,
        expires_at: token.exp.unwrap_or_default(),
    });

    messages::Account {
        name: account.name.to_owned(),
        enabled: account.is_enabled(),
        capabilities: capabilities.map(|one| one.as_str().to_owned()).collect(),
        tokens: tokens.collect(),
    }
}

pub async fn update_password(call: Call, request: UpdatePasswordRequest) -> Outcome<Empty> {
    let config = call.api.config();
    let account = named(&call, &request.name, &config)?;
    let new = &request.new_password;
    let pattern = password_pattern(&config);
    let rule = Regex::new(pattern).map_err(|_| {
        Code::FailedPrecondition.because("passwordPattern in argocd-cm is not valid")
    })?;
    if new.is_empty() || !rule.is_match(new) {
        return Err(CallError::invalid(format!("the new password does not match {pattern}")));
    }

    confirm_identity(&call, &request.current_password, &config).await?;
    let hash = password::hash(new).await?;
    let store = |secret: &mut Document| {
        accounts::store_password(secret, account.name, &hash);
        Ok(())
    };
    SERVER_SECRET.edit(call.hub(), &store).await.map(|()| Empty {})
}

pub(super) fn password_pattern(config: &Config) -> &str {
    config.setting("passwordPattern").filter(|text| !text.is_empty()).unwrap_or("^.{8,32}$")
}

/// A stolen session alone must not be enough to take over an account.
async fn confirm_identity(call: &Call, current: &str, config: &Config) -> Outcome<()> {
    let caller = &call.caller;
    match caller.origin {
        Origin::Trusted => Ok(()),
        Origin::Account(_) => {
            let account =
                call.api.sessions().check_password(config, &caller.subject, current).await?;
            account.map(drop).ok_or_else(|| CallError::invalid("current password does not match"))
        }
        Origin::Provider
            if caller.token.issued_at + FRESH_LOGIN_SECONDS > Utc::now().timestamp() =>
        {
            Ok(())
        }
        _ => {
            Err(CallError::invalid("changing a password needs a login from the last five minutes"))
        }
    }
}

pub async fn create_token(call: Call, request: CreateTokenRequest) -> Outcome<CreateTokenResponse> {
    let config = call.api.config();
    let account = named(&call, &request.name, &config)?;
    if !account.can(Capability::ApiKey) {
        return Err(CallError::invalid(format!(
            "account {} lacks the apiKey capability",
            account.name
        )));
    }

    let issued = IssuedToken::new(&request.id, request.expires_in)?;
    let token = tokens::sign(&config, &issued.claims(&format!("{}:apiKey", account.name)))?;
    let add = |tokens: &mut Vec<IssuedToken>| {
        tokens.retain(|token| token.exp.is_none_or(|expiry| expiry == 0 || expiry > issued.iat));
        check_room(&tokens.iter().map(|token| token.id.as_str()).collect::<Vec<_>>(), &issued.id)?;
        tokens.push(issued.clone());
        Ok(())
    };

    SERVER_SECRET
        .edit(call.hub(), &|secret| accounts::edit_tokens(secret, account.name, &add))
        .await?;
    Ok(CreateTokenResponse { token })
}

pub(super) fn check_room(ids: &[&str], new: &str) -> Outcome<()> {
    if ids.contains(&new) {
        Err(CallError::invalid(format!("a token with the id {new:?} already exists")))
    } else if ids.len() >= MAX_TOKENS {
        Err(Code::FailedPrecondition.because(format!("there are already {MAX_TOKENS} tokens")))
    } else {
        Ok(())
    }
}

pub async fn delete_token(call: Call, request: DeleteTokenRequest) -> Outcome<Empty> {
    let config = call.api.config();
    let (account, id) = (named(&call, &request.name, &config)?, request.id.as_str());
    let remove = |tokens: &mut Vec<IssuedToken>| {
        let index = tokens.iter().position(|token| token.id == id);
        tokens.remove(index.ok_or_else(|| CallError::not_found("token", id))?);
        Ok(())
    };

    SERVER_SECRET
        .edit(call.hub(), &|secret| accounts::edit_tokens(secret, account.name, &remove))
        .await?;
    Ok(Empty {})
}
