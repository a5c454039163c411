//! An identity that has been proved.

#[derive(Clone, Debug)]
pub struct Caller {
    /// The name that policies know.
    pub subject: String,
    /// The name that people know, for history and the audit log.
    pub username: String,
    pub issuer: String,
    pub groups: Vec<String>,
    pub origin: Origin,
    pub(crate) token: TokenFacts,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Anonymous,
    Account(Capability),
    ProjectRole {
        project: String,
        role: String,
    },
    /// Signed in through OIDC.
    Provider,
    /// The user of the command line, whom Kubernetes authorizes in our stead.
    Trusted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    Login,
    ApiKey,
}

/// What it takes to tell later whether the caller's token still holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct TokenFacts {
    pub id: String,
    pub issued_at: i64,
    pub expires_at: Option<i64>,
    pub password_mark: Option<String>,
}

impl Caller {
    pub(crate) fn new(subject: &str, origin: Origin) -> Self {
        Self {
            subject: subject.to_owned(),
            username: subject.to_owned(),
            issuer: super::tokens::ISSUER.to_owned(),
            groups: Vec::new(),
            origin,
            token: TokenFacts::default(),
        }
    }

    pub fn anonymous() -> Self {
        Self { username: "anonymous".to_owned(), ..Self::new("", Origin::Anonymous) }
    }

    pub fn is_signed_in(&self) -> bool {
        self.origin != Origin::Anonymous
    }

    pub fn is_account(&self, name: &str) -> bool {
        matches!(self.origin, Origin::Account(_)) && self.subject == name
    }
}

impl Capability {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Login => "login",
            Self::ApiKey => "apiKey",
        }
    }
}
