//! The macros in edition 2021, with skillbase under another name and no prelude.

#![deny(warnings, missing_docs, clippy::pedantic)]
#![forbid(unsafe_code)]

/// Has none of Rust's own names in scope.
pub mod bare {
    #![no_implicit_prelude]

    /// A skill with every kind of member.
    #[derive(::sb::Config)]
    pub struct Settings {
        /// How to greet.
        #[config(default = "Hello")]
        greeting: ::std::string::String,
    }

    /// Why nobody is greeted.
    #[derive(::core::fmt::Debug, ::sb::PublicError)]
    #[public_error(crate = ::sb)]
    pub enum Refusal {
        /// It is too late.
        Closed,
    }

    impl ::core::fmt::Display for Refusal {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            f.write_str("We are closed.")
        }
    }

    impl ::core::error::Error for Refusal {}

    /// The skill.
    pub struct Greeter(Settings);

    /// Greets.
    #[::sb::skill(name = "renamed_greeter", crate = ::sb, groups = [extra], access = "guest")]
    impl Greeter {
        #[setup]
        fn new(settings: Settings) -> Self {
            Self(settings)
        }

        #[register]
        fn register(&self, registrar: &mut ::sb::Registrar) {
            registrar.hints([&self.0.greeting]);
        }

        /// The greeting.
        #[resource]
        fn greeting(&self) -> &str {
            &self.0.greeting
        }

        /// Greets someone.
        #[tool(timeout = "1s")]
        async fn greet(
            &self,
            /// Whom.
            #[param(default = "world")]
            name: ::std::option::Option<&str>,
            #[inject] call: &::sb::CallContext,
        ) -> ::std::string::String {
            ::std::future::ready(()).await;
            ::std::format!(
                "{}, {}, from {}",
                self.0.greeting,
                name.unwrap_or_default(),
                call.instance()
            )
        }
    }

    #[::sb::tool_group(extra)]
    impl Greeter {
        /// Does nothing.
        #[tool]
        fn rest() {}
    }
}

/// Counts letters.
#[sb::skill(name = "traced")]
#[tracing::instrument]
pub async fn count_letters(
    /// The word.
    word: &str,
) -> usize {
    std::future::ready(word.chars().count()).await
}

/// Has the name of a skill in the other consumer crate.
#[sb::skill(name = "point", crate = sb)]
#[must_use]
pub fn clash() -> u8 {
    0
}

/// Is on its way out.
#[sb::skill(name = "renamed_old")]
#[deprecated]
pub struct Old;

#[allow(deprecated)]
#[sb::tool]
impl Old {}

/// Has its attributes under a condition.
#[sb::skill(name = "renamed_struct")]
pub struct Conditional;

#[sb::tool(all)]
impl Conditional {
    /// Gives nought.
    #[cfg_attr(test, tool(read_only))]
    #[must_use]
    pub fn nought(&self) -> u8 {
        0
    }
}
