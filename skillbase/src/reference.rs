//! The rarer cases of each topic of the [manual](crate::manual), and its longer tables.

macro_rules! pages {
    ($($page:ident)*) => {$(
        #[doc = skillbase_macros::manual_page!(reference $page)]
        pub mod $page {}
    )*};
}

pages! {
    agent_skills arguments built_in_skills chat command_line compile_errors hosting many_tools
    mcp observability prompts_and_resources providers questions signalwire skills users
}
