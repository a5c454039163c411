use argosy_model::TagFilter;
use argosy_network::cloud::aws::{Account, Signer};

use super::*;
use crate::scm::{Organization, code_commit::Region};

/// <https://docs.aws.amazon.com/codecommit/latest/APIReference/API_Operations.html>
#[tokio::test]
async fn tagged_repositories_are_listed_with_their_branch_and_paths() {
    let host = Host::start().await;
    host.once("/tags", json!({"ResourceTagMappingList": [], "PaginationToken": "more"}));
    host.on(
        "/tags",
        json!({"ResourceTagMappingList": [{"ResourceARN": "arn:aws:codecommit:eu-west-1:1:shop"}]}),
    );
    host.on("/", json!({
        "repositoryMetadata": {"repositoryId": "id", "accountId": "1", "defaultBranch": "main", "cloneUrlHttp": "https://git-codecommit.example.com/shop"},
        "branch": {"branchName": "main", "commitId": "abc"},
        "subFolders": [{"relativePath": "prod"}],
    }));

    let account = Account {
        region: "eu-west-1".into(),
        keys: Some(("KEY".into(), "word".into())),
        ..Account::default()
    };
    let region = Region {
        client: argosy_network::HttpOptions::default().client_with(|builder| builder).unwrap(),
        signer: Signer::new(&account).await.unwrap(),
        endpoints: ["/", "/tags"].map(|path| format!("{}{path}", host.url)),
        tags: vec![TagFilter { key: "team".into(), value: "a".into() }],
        is_fips: true,
    };

    let repository = region.repositories().await.unwrap().remove(0);
    let branch = region.default_branch(&repository).await.unwrap().unwrap();
    assert_eq!(
        [&repository.name, &repository.https_url, &branch.sha],
        ["shop", "https://git-codecommit-fips.example.com/shop", "abc"]
    );
    for (path, exists) in [("envs/prod", true), ("envs/dev", false)] {
        assert_eq!(region.has_path(&repository, &branch, path).await.unwrap(), exists);
    }

    assert_eq!(host.state.lock().seen[1].body["PaginationToken"], "more");
    assert!(
        host.headers("authorization")
            .iter()
            .all(|it| it.starts_with("AWS4-HMAC-SHA256 Credential=KEY/"))
    );
}
