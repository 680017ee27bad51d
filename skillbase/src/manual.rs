//! The manual, which has a page for each topic. Start with the [`tutorial`] and the [`concepts`].

macro_rules! pages {
    ($($page:ident)*) => {$(
        #[doc = skillbase_macros::manual_page!(docs $page)]
        pub mod $page {}
    )*};
}

pages! {
    tutorial concepts skills arguments configuration sessions questions tasks prompts_and_resources compile_errors features
    command_line mcp users shipping signalwire chat providers many_tools agent_skills built_in_skills migrating
    deployment observability performance architecture contributing
}
