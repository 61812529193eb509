//! Secrets that their own shape gives away.

use std::ops::Range;
use std::sync::OnceLock;

use regex_lite::Regex;

/// A pattern is tried only where one of its keywords stands, and compiled only then.
pub struct Rule {
    /// Comma-separated, in any letter case.
    pub keywords: &'static str,
    /// Matched from the keyword on. The secret is its group, or else the whole match.
    pattern: &'static str,
    /// A text that must be redacted, where `<N>` stands for N random letters and digits and `<xN>`
    /// for hex digits; and a near miss that must not.
    #[cfg_attr(not(test), expect(dead_code, reason = "one test walks the samples"))]
    pub samples: [&'static str; 2],
}

const fn rule(keywords: &'static str, pattern: &'static str, hit: &'static str, miss: &'static str) -> Rule {
    Rule { keywords, pattern, samples: [hit, miss] }
}

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    // OpenAI, Anthropic, OpenRouter, DeepSeek and others
    rule("sk-", r"sk-[\w-]{20,}", "sk-ant-api03-<80>", "sk-learn-compatible-estimator-api"),
    // Stripe, Clerk, ElevenLabs
    rule("sk_,rk_,whsec_", r"(?:[sr]k_(?:live|test|prod)_|whsec_)[\w+/=]{10,}|sk_[a-f0-9]{40,}", "sk_live_<24>", "sk_buff_head"),
    // GitHub
    rule("ghp_,gho_,ghu_,ghs_,ghr_,github_pat_", r"(?:gh[pousr]|github_pat)_\w{20,}", "ghp_<36>", "ghp_example"),
    // GitLab
    rule("glpat-,glptt-,glrt-,gldt-,gloas-,glcbt-,glft-,glsoat-,glagent-", r"gl[a-z]+-[\w.-]{19,}\w", "glpat-<20>", "glpat-short"),
    // Grafana
    rule("glc_,glsa_", r"gl(?:c|sa)_[\w+/=]{32,}", "glsa_<32>_<x8>", "glc_config"),
    // Slack
    rule("xox,xapp-", r"(?:xox[abcdeoprs](?:\.xox[bp])?|xapp)-[\w-]{10,}", "xoxb-1234567890-<24>", "xoxo-hugs"),
    rule("hooks.slack.com/", r"hooks\.slack\.com/\w+/([\w/]{20,})", "https://hooks.slack.com/services/T01/B01/<24>", "hooks.slack.com/services/"),
    // Discord, Microsoft Teams and Telegram
    rule("api/webhooks/,webhookb2/", r"(?:api/webhooks/\d+|webhookb2)/([\w@/-]{30,})", "https://discord.com/api/webhooks/123/<60>", "api/webhooks/12/events"),
    rule(":AA", r":(AA[\w-]{32,34})\b", "123456789:AA<33>", "00:1B:AA:3A"),
    // AWS and Alibaba
    rule("AKIA,ASIA,ABIA,ACCA", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b", "AKIA<X16>", "ASIA_PACIFIC_REGION_ONE"),
    rule("ABSK,LTAI", r"ABSK[\w+/=]{100,}|LTAI[A-Za-z0-9]{16,20}\b", "LTAI<20>", "LTAIL"),
    // Google
    rule("AIza,ya29.,GOCSPX-,1//0", r"(?:AIza|ya29\.|GOCSPX-|1//0)[\w.-]{23,}[\w-]", "AIza<35>", "AIzawa"),
    // Azure client secrets, and signatures in URLs
    rule("Q~", r"Q~[\w~.-]{31,34}", "abc8Q~<34>", "Q~ten"),
    rule("sig=,signature=", r"(?i)sig(?:nature)?=([\w%+/=]{32,})", "https://a.example/b?sv=1&sig=<43>", "sig=SIGTERM"),
    // JSON web tokens, also inside Mapbox, Sentry and 1Password tokens
    rule("eyJ", r"eyJ[\w+/=-]{8,}\.[\w+/=-]{8,}(?:\.[\w+/=-]*)*|eyJrIjoi[\w+/=]{40,}", "eyJ<20>.eyJ<30>.<43>", "eyJust a word"),
    // Package registries: npm, PyPI, RubyGems, Docker, crates.io, NuGet, Clojars, JFrog
    rule("npm_,pypi-,rubygems_,dckr_,CLOJARS_", r"(?:npm_|rubygems_|CLOJARS_)[A-Za-z0-9]{36,}|(?:pypi-Ag|dckr_[po]at_)[\w-]{24,}", "npm_<36>", "npm_config_fetch_retries"),
    rule("cio,oy2,AKCp,cmVmd", r"cio[A-Za-z0-9]{32}\b|oy2[a-z0-9]{43}\b|(?:AKCp|cmVmd)[A-Za-z0-9]{59,}", "cio<32>", "ciot"),
    // Model hosts: Hugging Face, Groq, xAI, Replicate, Perplexity, NVIDIA, LangSmith, Pinecone, Tavily
    rule("hf_,gsk_,xai-,r8_,pplx-,api_org_", r"(?:hf_|gsk_|xai-|r8_|pplx-|api_org_)[A-Za-z0-9]{30,}", "hf_<34>", "hf_hub_download"),
    rule("nvapi-,lsv2_,pcsk_,tvly-", r"(?:nvapi-|lsv2_|pcsk_|tvly-)[\w-]{30,}", "nvapi-<64>", "nvapi-docs"),
    // Clouds: DigitalOcean, Fly, Heroku, Netlify, Supabase, PlanetScale, Databricks, Pulumi, OpenShift, Tailscale
    rule("dop_v1_,doo_v1_,dor_v1_,sbp_,dapi,pul-", r"(?:do[por]_v1_|sbp_|dapi|pul-)[a-f0-9]{32,}", "dop_v1_<x64>", "dapi_client"),
    rule("fo1_,fm2_,HRKU-,nfp_,sb_secret_,pscale_,sha256~,tskey-", r"(?:fo1_|fm2_|HRKU-|nfp_|sb_secret_|pscale_(?:tkn|pw|oauth)_|sha256~|tskey-)[\w+/=-]{24,}", "pscale_tkn_<40>", "pscale_tkn_"),
    // Secret stores: Vault, Terraform Cloud, Doppler, 1Password, age
    rule("hvs.,hvb.,dp.pt.,dp.st.,ops_eyJ", r"(?:hv[sb]\.|dp\.[ps]t\.(?:\w+\.)?|ops_eyJ)[\w+/=-]{24,}", "hvs.<90>", "hvs.example"),
    rule(".atlasv1.", r"\.atlasv1\.([\w=-]{60,})", "abcdefghijklmn.atlasv1.<64>", "a.atlasv1.b"),
    rule("AGE-SECRET-KEY-", r"AGE-SECRET-KEY-1[A-Z0-9]{58}", "AGE-SECRET-KEY-1<X58>", "AGE-SECRET-KEY-"),
    // Mail and messaging: SendGrid, Brevo, Mailgun, Resend, Twilio
    rule("SG.,xkeysib-", r"SG\.[\w-]{20,}\.[\w-]{20,}|xkeysib-[\w-]{60,}", "SG.<22>.<43>", "SG.internal"),
    rule("key-", r"key-[a-f0-9]{32}\b", "key-<x32>", "key-value"),
    rule("SK0,SK1,SK2,SK3,SK4,SK5,SK6,SK7,SK8,SK9,SKa,SKb,SKc,SKd,SKe,SKf", r"SK[0-9a-f]{32}\b", "SK<x32>", "SKIP"),
    // Shops and payments: Shopify, Square, Shippo, EasyPost, Flutterwave
    rule("shpat_,shpca_,shppa_,shpss_,shippo_", r"(?:shp(?:at|ca|pa|ss)|shippo_(?:live|test))_[a-fA-F0-9]{32,}", "shpat_<x32>", "shpat_x"),
    rule("sq0,EZAK,EZTK,FLWSECK", r"(?:sq0(?:atp|csp)-|EZ[AT]K|FLWSECK(?:_TEST)?-)[\w-]{22,}", "sq0atp-<22>", "sq0atp-"),
    // Work tools: Atlassian, Linear, Notion, Figma, Postman, Sentry, New Relic, Dynatrace, Sourcegraph, Sonar, Prefect
    rule("ATATT,ATBB,lin_api_,ntn_,figd_,PMAK-,sntry,NRAK-,NRII-", r"(?:ATATT3|ATBB|lin_api_|ntn_|figd_|PMAK-|sntry[su]_|NR(?:AK|II)-)[\w+/=-]{27,}", "lin_api_<40>", "lin_api_client"),
    rule("dt0c01.,sgp_,squ_,sqp_,sqa_,pnu_", r"dt0c01\.\w{24}\.\w{64}|(?:sgp|sq[upa]|pnu)_\w{36,}", "squ_<x40>", "squ_area"),
    // A private key, even one whose end was cut off
    rule("-----BEGIN", r"-----BEGIN[ A-Z0-9_-]*PRIVATE KEY(?: BLOCK)?-----(?:(?:\s|\\[nr]|[>#\x22',+-] ?|\d+[→\t])*(?:[\w+/=]{16,}|(?:Proc-Type|DEK-Info|Version|Comment): .*))+(?:[\s\S]{0,40}?-----END[ A-Z0-9_-]*-----)?", "-----BEGIN RSA PRIVATE KEY-----\n<64>\n<64>\nAb==\n-----END RSA PRIVATE KEY-----", "-----BEGIN PUBLIC KEY-----\nMFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE"),
    rule("LS0tLS1CRUdJTi", r"LS0tLS1CRUdJTi[\w+/=]{80,}", "LS0tLS1CRUdJTi<120>", "LS0tLS1CRUdJTi"),
    // A password in a URL
    rule("://", r"://[^\s:/@]{0,80}:([^\s/\x22'`]{1,200})@[\w\[]", "postgres://shop:<12>@db:5432/shop", "http://localhost:3000/@user"),
    rule("://", r"://([A-Za-z0-9]{32,})@\w", "https://<x40>@git.example/a.git", "ssh://git@git.example/a.git"),
    // Headers
    rule("bearer ", r"(?i)bearer +([\w.~+/-]{12,}=*)", "-H 'X: Bearer <24>'", "Bearer authentication"),
    rule("authorization", r"(?i)authorization\\?[\x22']?\s*[:=]\s*\\?[\x22']?(?:basic|token|bearer|bot|apikey|digest) +([\w.~+/:-]{6,}=*)", "Authorization: Basic <20>==", "Authorization: Bearer $TOKEN"),
    rule("cookie:", r"(?i)cookie: *([\w.-]+=[\w%.+/=:-]{12,}[^\n\x22']*)", "'Cookie: sid=<26>; a=b'", "cookie: string"),
    // Flags whose names do not say what they hold
    rule("curl ", r"curl [^\n|]{0,300}?(?:-u|--user)[ =]?[\x22']?[^\s:]+:([^\s\x22']+)", "curl -s -u dev:<10> https://a.example", "curl -u \"$USER:$PASSWORD\" https://a.example"),
    rule("mysql,mariadb", r"(?:mysql|mariadb)\w* [^\n|;&]{0,200}?-p[\x22']?([^\s\x22']{4,})", "mysql -u root -p<10> shop", "mysql -u root -p shop"),
    rule("sshpass ,docker login ,redis-cli ", r"(?:(?:sshpass|docker login)(?: [^\n|;&]{0,200}?)? -p|redis-cli(?: [^\n|;&]{0,200}?)? -a) ?[\x22']?([^\s\x22']{4,})", "sshpass -p <10> ssh host", "redis-cli -p 6379"),
    rule("gh secret set ", r"gh secret set [^\n|;&]{1,200}?(?:--body|-b)[ =][\x22']?([^\s\x22']{4,})", "gh secret set DEPLOY --body <10>", "gh secret set DEPLOY --body \"$VALUE\""),
    // What is piped to a program that reads a secret
    rule("echo ,printf ", r"(?:echo(?: -n)?|printf(?: '?%s'?)?) [\x22']?([^\s\x22'|]{4,})[\x22']? ?\|[^\n|;&]{0,200}?(?:--password-stdin|--with-token|secret (?:set|put)|sudo -S)", "echo <10> | docker login -u dev --password-stdin", "echo \"$VALUE\" | docker login -u dev --password-stdin"),
];

/// The secret that a rule finds at its keyword.
pub fn secret_at(index: usize, text: &str, start: usize) -> Option<Range<usize>> {
    static COMPILED: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];
    let (before, rest) = text.split_at(start);
    let pattern = RULES[index].pattern;
    // A prefix starts a word, or follows an escaped newline or a URL escape.
    let mid_word = rest.starts_with(char::is_alphanumeric) && before.ends_with(|c: char| c.is_ascii_alphanumeric());
    if mid_word && !rest.starts_with("Q~") && !["\\n", "\\t", "%3D", "%20"].iter().any(|escape| before.ends_with(escape)) {
        return None;
    }
    // Most keyword hits are ordinary short words, which are not worth compiling a pattern for.
    let is_bare_token = !pattern.contains(' ') && !pattern.starts_with("://");
    if is_bare_token && rest.bytes().take(15).take_while(u8::is_ascii_graphic).count() < 15 {
        return None;
    }
    let regex = COMPILED[index].get_or_init(|| Regex::new(&format!("^(?:{pattern})")).expect("a test compiles every rule"));
    let found = regex.captures(rest)?;
    let secret = found.get(1).or(found.get(0))?;
    let value = secret.as_str();
    let is_long_name = value.len() >= 12
        && !rest.starts_with("://")
        && value.bytes().all(|b| b.is_ascii_lowercase() || b"-_./".contains(&b))
        && reads_as_words(value);
    let is_long_flag = text[..start + secret.start()].ends_with("--p");
    (!is_long_name && !is_long_flag && !super::looks::is_placeholder(value)).then(|| start + secret.start()..start + secret.end())
}

/// Whether a text is made of short runs of letters, as names are and random tokens are not.
fn reads_as_words(text: &str) -> bool {
    text.split(['-', '_', '.', '/']).all(|word| word.len() <= 15)
}
