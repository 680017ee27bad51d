//! What the tests and their fixture programs share.

pub mod conformance;
pub mod scenario;

/// The examples in the README and the manual, compiled and run as tests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal,)*) => {$(
            #[doc = include_str!($path)]
            mod $name {}
        )*};
    }

    pages! {
        readme: "../../README.md",
        concepts: "../../docs/concepts.md",
        skills: "../../docs/skills.md",
        arguments: "../../docs/arguments.md",
        configuration: "../../docs/configuration.md",
        sessions: "../../docs/sessions.md",
        tasks: "../../docs/tasks.md",
        questions: "../../docs/questions.md",
        prompts_and_resources: "../../docs/prompts-and-resources.md",
        compile_errors: "../../docs/compile-errors.md",
        command_line: "../../docs/command-line.md",
        signalwire: "../../docs/signalwire.md",
        mcp: "../../docs/mcp.md",
        users: "../../docs/users.md",
        shipping: "../../docs/shipping.md",
        chat: "../../docs/chat.md",
        many_tools: "../../docs/many-tools.md",
        providers: "../../docs/providers.md",
        agent_skills: "../../docs/agent-skills.md",
        built_in_skills: "../../docs/built-in-skills.md",
        migrating: "../../docs/migrating.md",
        deployment: "../../docs/deployment.md",
        observability: "../../docs/observability.md",
        architecture: "../../docs/architecture.md",
        chat_reference: "../../skillbase/reference/chat.md",
        hosting_reference: "../../skillbase/reference/hosting.md",
        skills_reference: "../../skillbase/reference/skills.md",
    }
}
