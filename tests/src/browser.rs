//! A real Chromium, driven over WebDriver.

use std::{fs, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::{Process, eventually, free_port, http, listening, scratch_dir, tools};

pub struct Browser {
    session: String,
    _driver: Process,
}

impl Browser {
    pub fn start() -> Self {
        let (home, port) = (scratch_dir("browser"), free_port());
        let mut driver = tools::command("chromedriver");
        let driver = Process::spawn(driver.arg(format!("--port={port}")), home.join("driver.log"));
        driver.wait_until(|| listening(port));

        let mut flags = vec![
            "--headless=new",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--no-proxy-server",
            "--disable-background-networking",
            "--disable-component-update",
            "--window-size=1360,1000",
        ];

        // Chromium refuses to start as root with its sandbox on.
        if rustix::process::geteuid().is_root() {
            flags.push("--no-sandbox");
        }

        let wanted = json!({"goog:chromeOptions": {"binary": tools::path("chromium"), "args": flags}, "goog:loggingPrefs": {"browser": "ALL"}});
        let mut browser =
            Self { session: format!("http://127.0.0.1:{port}/session"), _driver: driver };
        let created = browser.must("", json!({"capabilities": {"alwaysMatch": wanted}}));
        browser.session =
            format!("{}/{}", browser.session, created["sessionId"].as_str().unwrap_or_default());
        browser
    }

    #[track_caller]
    pub fn open(&self, url: &str) {
        self.must("/url", json!({"url": url}));
    }

    /// Runs the body of a function in the page.
    #[track_caller]
    pub fn run(&self, script: &str) -> Value {
        self.must("/execute/sync", json!({"script": script, "args": []}))
    }

    /// What all elements that match show. Empty while a page is being replaced.
    pub fn text(&self, selector: &str) -> String {
        let script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.innerText).join('\\n')";
        let text = self.send("/execute/sync", json!({"script": script, "args": [selector]}));
        text.unwrap_or_default().as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn wait_for(&self, selector: &str, text: &str) {
        eventually(|| match self.text(selector) {
            shown if shown.contains(text) => Ok(()),
            _ => Err(format!("no {text:?} in {selector}; the page shows:\n{}", self.text("body"))),
        });
    }

    /// Waits until the element can be clicked.
    #[track_caller]
    pub fn click(&self, selector: &str) {
        eventually(|| self.send(&format!("{}/click", self.element(selector)?), json!({})));
    }

    #[track_caller]
    pub fn type_into(&self, selector: &str, text: &str) {
        eventually(|| {
            self.send(&format!("{}/value", self.element(selector)?), json!({"text": text}))
        });
    }

    /// The console's errors since the last call.
    pub fn errors(&self) -> Vec<Value> {
        let entries = self.must("/se/log", json!({"type": "browser"}));
        entries
            .as_array()
            .into_iter()
            .flatten()
            .filter(|entry| entry["level"] == "SEVERE")
            .cloned()
            .collect()
    }

    /// Acts as a screen of this width whose system prefers the theme `light` or `dark`.
    pub fn emulate(&self, width: u32, theme: &str) {
        let size = json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", size);
        self.devtools(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": theme}]}),
        );
    }

    pub fn screenshot(&self, file: &Path) {
        let image = self.devtools("Page.captureScreenshot", json!({}));
        let image = BASE64_STANDARD.decode(image["data"].as_str().unwrap_or_default());
        fs::write(file, image.expect("not base64")).expect("could not write a screenshot");
    }

    fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.must("/goog/cdp/execute", json!({"cmd": command, "params": parameters}))
    }

    fn element(&self, selector: &str) -> Result<String, String> {
        let found = self.send("/element", json!({"using": "css selector", "value": selector}))?;
        let id = found.as_object().and_then(|fields| fields.values().next()?.as_str());
        Ok(format!("/element/{}", id.unwrap_or_default()))
    }

    #[track_caller]
    fn must(&self, path: &str, body: Value) -> Value {
        self.send(path, body).unwrap_or_else(|error| panic!("the browser refused: {error}"))
    }

    fn send(&self, path: &str, body: Value) -> Result<Value, String> {
        let reply = http().post(format!("{}{path}", self.session)).json(&body).send();
        let mut answer: Value =
            reply.and_then(reqwest::blocking::Response::json).map_err(|error| error.to_string())?;
        match answer["value"].take() {
            value if value["error"].is_string() => Err(value["message"].to_string()),
            value => Ok(value),
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        http().delete(&self.session).send().ok();
    }
}
