//! Turns passwords into tokens, and tokens into callers.

use std::sync::Arc;
use std::time::Duration;

use argosy_cluster::Hub;
use argosy_model::{AppProject, Config, duration};
use axum::http::{HeaderMap, header};
use chrono::Utc;
use jsonwebtoken::Algorithm;

use super::accounts::{Account, IssuedToken};
use super::caller::TokenFacts;
use super::password::Passwords;
use super::sso::{self, Providers, SsoSettings};
use super::tokens::{self, digest, refused};
use super::{Caller, Capability, Origin, cookies, revoked};
use crate::error::{Code, Outcome};
use crate::json::Fields;
use crate::rbac::{CurrentPolicy, Policy};

const DEFAULT_LIFETIME: Duration = Duration::from_hours(24);

pub struct Sessions {
    hub: Hub,
    passwords: Passwords,
    policy: CurrentPolicy,
    pub(crate) providers: Providers,
}

impl Sessions {
    pub(crate) fn new(hub: Hub, dex_server: &str) -> Self {
        let providers = Providers::new(dex_server);
        Self { hub, passwords: Passwords::default(), policy: CurrentPolicy::default(), providers }
    }

    pub fn policy(&self) -> Arc<Policy> {
        self.policy.get(&self.hub.config())
    }

    /// The caller of a request, by its bearer token or its cookie. Where anonymous access is on,
    /// a request without a good token is anonymous.
    pub async fn identify(&self, headers: &HeaderMap) -> Outcome<Caller> {
        let token = header_token(headers).map(str::to_owned).or_else(|| cookies::session(headers));
        let caller = match token {
            Some(token) => self.verify(&token).await,
            None => Err(Code::Unauthenticated.because("no session information")),
        };
        let anonymous = Caller::anonymous();
        caller.or_else(|error| self.still_valid(&anonymous).map(|()| anonymous).map_err(|_| error))
    }

    pub async fn verify(&self, token: &str) -> Outcome<Caller> {
        let config = self.hub.config();
        let header =
            jsonwebtoken::decode_header(token).map_err(|error| tokens::rejected(&error))?;
        let caller = if header.alg == Algorithm::HS256 {
            let claims = tokens::verify(&config, token, &[tokens::ISSUER, sso::WITH_GROUPS])?;
            if claims.text("iss") == sso::WITH_GROUPS {
                let mut caller = self.verify_id_token(&config, claims.text("idToken")).await?;
                caller.groups.extend(claims.texts("groups"));
                caller
            } else {
                tokens::caller_from(&claims)?
            }
        } else {
            self.verify_id_token(&config, token).await?
        };
        self.still_valid(&caller).map(|()| caller)
    }

    async fn verify_id_token(&self, config: &Config, token: &str) -> Outcome<Caller> {
        let provider = self.providers.current(config).map_err(|error| refused(&error.message))?;
        let claims = provider.verify(token).await?;
        Ok(sso::caller_from(token, &claims, &self.policy().scopes()))
    }

    /// Whether the caller's token has neither expired nor been revoked. No I/O, so that open
    /// streams can keep asking.
    pub fn still_valid(&self, caller: &Caller) -> Outcome<()> {
        let project = match &caller.origin {
            Origin::ProjectRole { project, .. } => self.hub.project(project).ok(),
            _ => None,
        };
        let now = Utc::now().timestamp();
        check(&self.hub.config(), project.as_deref(), caller, now).map_err(refused)
    }

    /// A session token for a local account.
    pub async fn log_in(&self, username: &str, password: &str) -> Outcome<String> {
        let config = self.hub.config();
        let Some(account) = self.check_password(&config, username, password).await? else {
            return Err(Code::Unauthenticated.because("Invalid username or password"));
        };
        if !account.is_enabled() || !account.can(Capability::Login) {
            let problem = format!("account {username} is disabled or lacks the login capability");
            return Err(Code::Unauthenticated.because(problem));
        }

        let lifetime =
            config.setting("users.session.duration").and_then(|text| duration::parse(text).ok());
        let seconds = lifetime.unwrap_or(DEFAULT_LIFETIME).as_secs().try_into().unwrap_or(i64::MAX);
        let mut claims = IssuedToken::new("", seconds)?.claims(&format!("{username}:login"));
        claims["pwd"] = password_mark(&account).into();
        tokens::sign(&config, &claims)
    }

    pub(crate) async fn check_password<'a>(
        &self,
        config: &'a Config,
        username: &'a str,
        password: &str,
    ) -> Outcome<Option<Account<'a>>> {
        let account = Account::find(config, username);
        let hash = account.as_ref().and_then(Account::password_hash);
        let right = !password.is_empty() && self.passwords.check(username, hash, password).await?;
        Ok(account.filter(|_| right))
    }

    /// Ends a session on every replica. API tokens end only by being deleted.
    pub async fn log_out(&self, caller: &Caller) -> Outcome<()> {
        match caller.origin {
            Origin::Account(Capability::Login) | Origin::Provider => {
                revoked::add(&self.hub, &caller.token).await
            }
            _ => Ok(()),
        }
    }

    /// The name of the single sign-on provider, if there is one.
    pub fn provider_name(&self) -> Option<String> {
        SsoSettings::read(&self.hub.config()).ok().flatten().map(|settings| settings.name)
    }
}

/// gRPC clients send `token`, and REST clients `Authorization`.
pub(crate) fn header_token(headers: &HeaderMap) -> Option<&str> {
    let bearer = headers.get_all(header::AUTHORIZATION).iter().find_map(|value| {
        let (scheme, token) = value.to_str().ok()?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
    });
    let plain = headers.get("token").and_then(|value| value.to_str().ok());
    plain.filter(|token| !token.is_empty()).or(bearer)
}

/// Ties a session to a password more exactly than the whole seconds of `passwordMtime` can.
fn password_mark(account: &Account) -> String {
    digest(account.password_hash().unwrap_or_default()).chars().take(12).collect()
}

type Verdict = Result<(), &'static str>;

fn require(condition: bool, otherwise: &'static str) -> Verdict {
    if condition { Ok(()) } else { Err(otherwise) }
}

pub(super) fn check(
    config: &Config,
    project: Option<&AppProject>,
    caller: &Caller,
    now: i64,
) -> Verdict {
    let token = &caller.token;
    require(token.expires_at.is_none_or(|expiry| now < expiry), "the token is expired")?;
    match &caller.origin {
        Origin::Trusted => Ok(()),
        Origin::Anonymous => {
            require(config.allows("users.anonymous.enabled", false), "anonymous access is off")
        }
        Origin::Provider => {
            let issuer = SsoSettings::read(config).ok().flatten().map(|settings| settings.issuer);
            require(issuer.as_ref() == Some(&caller.issuer), "the token is from another issuer")?;
            require(!revoked::contains(config, token), "the token is revoked")
        }
        Origin::ProjectRole { role, .. } => {
            let listed = project.is_some_and(|project| role_lists(project, role, token));
            require(listed, "the token is revoked")
        }
        Origin::Account(capability) => check_account(config, &caller.subject, *capability, token),
    }
}

fn check_account(
    config: &Config,
    name: &str,
    capability: Capability,
    token: &TokenFacts,
) -> Verdict {
    let account = Account::find(config, name).ok_or("the account does not exist")?;
    require(account.is_enabled(), "the account is disabled")?;
    require(account.can(capability), "the account may not use this kind of token")?;

    let since_change = account.password_changed_at().is_none_or(|time| token.issued_at >= time);
    let same_mark =
        token.password_mark.as_ref().is_none_or(|mark| *mark == password_mark(&account));
    require(since_change && same_mark, "the password has changed since the token was issued")?;

    let current = match capability {
        Capability::Login => !revoked::contains(config, token),
        Capability::ApiKey => {
            // An id can be used again after its token was revoked.
            let same = |issued: &IssuedToken| {
                issued.id == token.id && issued.iat.abs_diff(token.issued_at) <= 1
            };
            account.tokens().iter().any(same)
        }
    };
    require(current && !token.id.is_empty(), "the token is revoked")
}

fn role_lists(project: &AppProject, role: &str, token: &TokenFacts) -> bool {
    let Some(declared) = project.spec.roles.iter().find(|declared| declared.name == role) else {
        return false;
    };

    let recorded =
        project.status.jwt_tokens_by_role.get(role).into_iter().flat_map(|list| &list.items);
    declared.jwt_tokens.iter().chain(recorded).any(|issued| {
        issued.iat == token.issued_at && (issued.id == token.id || token.id.is_empty())
    })
}
