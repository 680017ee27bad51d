//! The statements that add each member to a skill's definition.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, LitStr, Type};

use super::call::{Called, call};
use super::glue::{Glue, cfg_attributes, local, located};
use super::param::{self, Numbered};
use crate::check::folded;
use crate::model::{Form, Function, Input, Members, Param, Question, Setting, Target, Tool};
use crate::parse::types;

/// Statements that each rebind the variable `definition` with one more member.
pub(super) fn statements(glue: Glue<'_>, members: &Members) -> TokenStream {
    let definition = local("definition");
    let statement = |(cfgs, addition)| quote!(#cfgs let #definition = #definition #addition;);
    additions(glue, members).map(statement).collect()
}

/// As [`statements`], with a function for each member. The compiler hashes a function's types once for each closure in it, so
/// the time to check one function for them all would grow with the square of their number.
pub(super) fn statements_apart(target: &Target, members: &Members) -> TokenStream {
    let Target {
        ty,
        generics,
        krate,
    } = target;
    let (definition, (parameters, _, bounds)) = (local("definition"), generics.split_for_impl());
    let [mut declared, mut defined, mut called] = std::array::from_fn(|_| TokenStream::new());
    for (index, (cfgs, addition)) in additions(Glue { krate }, members).enumerate() {
        let name = format_ident!("__add_{index}");
        let signature = quote!(#cfgs fn #name(#definition: #krate::Definition<Self>) -> #krate::Definition<Self>);
        declared.extend(quote!(#signature;));
        defined.extend(quote!(#signature { #definition #addition }));
        called.extend(quote!(#cfgs let #definition = <Self as __Members>::#name(#definition);));
    }
    quote! {
        let #definition = {
            #[allow(dead_code)]
            trait __Members: ::core::marker::Sized { #declared }
            impl #parameters __Members for #ty #bounds { #defined }
            #called
            #definition
        };
    }
}

/// For each member, its `cfg`s and the calls that add it to a definition.
fn additions(
    glue: Glue<'_>,
    members: &Members,
) -> impl Iterator<Item = (TokenStream, TokenStream)> {
    let tools = members
        .tools
        .iter()
        .map(move |one| (&one.function, tool(glue, one)));
    let resources = members
        .resources
        .iter()
        .map(move |one| (&one.function, resource(glue, one)));
    let prompts = members
        .prompts
        .iter()
        .map(move |one| (&one.function, prompt(glue, one)));
    let setups = members
        .setups
        .iter()
        .map(move |function| (function, setup(glue, function)));
    let registers = members
        .registers
        .iter()
        .map(move |function| (function, register(glue, function)));
    let cleanups = members
        .cleanups
        .iter()
        .map(move |function| (function, cleanup(glue, function)));
    tools
        .chain(resources)
        .chain(prompts)
        .chain(setups)
        .chain(registers)
        .chain(cleanups)
        .map(|(function, addition)| (cfg_attributes(&function.cfgs), addition))
}

/// A constant for each name, so that the compiler refuses a name that another block or another `cfg` also uses.
pub(super) fn name_claims(members: &Members) -> TokenStream {
    let claim = |function: &Function, name: Ident| {
        let cfgs = cfg_attributes(&function.cfgs);
        let claim = quote_spanned!(name.span()=> const #name: () = (););
        quote!(#cfgs #[doc(hidden)] #claim)
    };
    let named = |what: &str, name: &LitStr| {
        let spelt = folded(name)
            .replace('.', "_dot_")
            .replace('/', "_in_")
            .replace(|c: char| !c.is_alphanumeric(), "_");
        format_ident!("{what}_{spelt}_needs_a_name_of_its_own", span = name.span())
    };
    let called = [
        ("tool", &members.tools),
        ("resource", &members.resources),
        ("prompt", &members.prompts),
    ];
    let called = called.into_iter().flat_map(|(role, all)| {
        all.iter()
            .map(move |one| claim(&one.function, named(role, &one.name)))
    });
    let roles = [
        ("setup", &members.setups),
        ("register", &members.registers),
        ("cleanup", &members.cleanups),
    ];
    let roles = roles
        .into_iter()
        .filter(|(_, all)| all.len() > 1)
        .flat_map(|(role, all)| {
            all.iter().map(move |function| {
                claim(
                    function,
                    format_ident!("a_skill_has_only_one_{role}", span = function.ident.span()),
                )
            })
        });
    called.chain(roles).collect()
}

fn needs(function: &Function) -> TokenStream {
    function
        .services()
        .map(|service| quote!(.needs::<#service>()))
        .collect()
}

/// An async block that the compiler reports on the function's name if it is not `Send`.
fn future(function: &Function, body: &TokenStream) -> TokenStream {
    let mut block = proc_macro2::Group::new(proc_macro2::Delimiter::Brace, body.clone());
    block.set_span(block.span().located_at(function.ident.span()));
    let keywords = located(quote!(async move), function.ident.span());
    quote!(#keywords #block)
}

/// The `Run` that calls the function of a tool, a resource or a prompt.
fn run(
    glue: Glue<'_>,
    function: &Function,
    params: &[Numbered<'_>],
    chain: TokenStream,
) -> TokenStream {
    let (krate, invocation) = (glue.krate, local("call"));
    let lent: TokenStream = params.iter().filter_map(Numbered::lend_texts).collect();
    let mut params = params.iter();
    let skill = local("skill");
    let (value, receiver) = match function.form {
        Form::SharedMethod => (None, quote!(#invocation.shared_skill::<Self>()?)),
        Form::LentSharedMethod => (
            Some(quote!(let #skill = #invocation.shared_skill::<Self>()?;)),
            quote!(&#skill),
        ),
        _ => (None, quote!(#invocation.skill::<Self>()?)),
    };
    let called = call(glue, function, receiver, |input| match input {
        Input::Service(service) => quote!(#krate::__private::inject::<#service>(#invocation)?),
        Input::Question(question) => {
            let Question { key, ty, .. } = &**question;
            quote!(#krate::__private::answer::<#ty>().of(#invocation, #key)?)
        }
        Input::Fixed {
            value,
            is_owned_text: true,
        } => {
            let convert = glue.helper("from_literal", value.span());
            quote_spanned!(value.span()=> #convert(#value))
        }
        Input::Fixed { value, .. } => value.to_token_stream(),
        _ => params.next().map(Numbered::argument).to_token_stream(),
    });
    let converted = called.converted(glue, chain);
    let future = future(function, &quote!(#value #lent #converted));
    located(
        quote!(#krate::__private::drop_what_is_not_send_before_each_await(#future)),
        function.ident.span(),
    )
}

/// The `Tool` that answers for a member. `chain` converts what the function gives, and `finish` adds to the tool.
fn handler(
    glue: Glue<'_>,
    member: &Tool,
    chain: TokenStream,
    finish: impl FnOnce(TokenStream) -> TokenStream,
) -> TokenStream {
    let Tool {
        function,
        name,
        description,
        settings,
        ..
    } = member;
    let (krate, invocation) = (glue.krate, local("call"));
    let params = Numbered::all(glue, function.params());
    let preamble = params.iter().flat_map(|param| {
        param
            .refuse_secret()
            .into_iter()
            .chain(param.require_waiver())
            .chain(param.define_default())
    });
    let secrets = function.questions().filter_map(|question| {
        let secret = types::find(&question.ty, |ty| types::is_named(ty, "Secret"))?;
        Some(quote!(#krate::__private::maybe_secret::<#secret>().refuse_answer::<#secret>();))
    });
    let questions = function.questions().map(
        |Question {
             key,
             message,
             ty,
             optional,
         }| match optional {
            Some(inner) => quote!(.ask_optional::<#inner>(#key, #message)),
            None => quote!(.ask::<#ty>(#key, #message)),
        },
    );
    let declarations = params.iter().map(Numbered::declaration);
    let decode = param::decode(glue, quote!(arguments), &invocation, &params);
    let (run, settings, needs) = (
        run(glue, function, &params, chain),
        glue.settings(settings),
        needs(function),
    );
    let description = glue.prose(description);
    let tool = finish(quote! {
        #krate::Tool::declared(#name, #description, [#(#declarations),*], move |#invocation| {
            #decode
            ::core::result::Result::Ok(#run)
        }) #settings #needs #(#questions)*
    });
    quote!({ #(#preamble)* #(#secrets)* #tool })
}

fn tool(glue: Glue<'_>, member: &Tool) -> TokenStream {
    let krate = glue.krate;
    let is_unnameable = |ty: &Type| matches!(ty, Type::ImplTrait(_) | Type::Never(_));
    let output = member
        .function
        .output
        .as_ref()
        .filter(|output| types::find(output, is_unnameable).is_none())
        .filter(|_| {
            !member
                .settings
                .iter()
                .any(|setting| matches!(setting, Setting::Output(_)))
        });
    let tool = handler(glue, member, quote!(reply), |tool| match output {
        Some(output) => quote!(#krate::__private::output::<#output>().value().describe(#tool)),
        None => tool,
    });
    quote!(.tool(#tool))
}

fn resource(glue: Glue<'_>, member: &Tool) -> TokenStream {
    let (krate, reader) = (
        glue.krate,
        handler(glue, member, quote!(content), |tool| tool),
    );
    let (settings, completers) = (
        glue.settings(&member.outer_settings),
        completers(glue, &member.function),
    );
    quote!(.resource(#krate::Resource::new(#reader) #settings #completers))
}

fn prompt(glue: Glue<'_>, member: &Tool) -> TokenStream {
    let (krate, writer) = (
        glue.krate,
        handler(glue, member, quote!(reply), |tool| tool),
    );
    let completers = completers(glue, &member.function);
    quote!(.prompt(#krate::PromptTemplate::new(#writer) #completers))
}

fn completers(glue: Glue<'_>, function: &Function) -> TokenStream {
    let (partial, context, given) = (local("partial"), local("context"), local("given"));
    let complete = |param: &Param| {
        let (name, completer) = (&param.name, param.completer.as_ref()?);
        let at = completer.span();
        let (ask, completions) = (
            glue.helper("ask_completer", at),
            glue.helper("completions", at),
        );
        let called =
            quote_spanned!(at=> #ask(#completer, #context.skill::<Self>()?, &#partial, &#context));
        let given = located(quote!(#given), at);
        Some(quote!(.complete(#name, |#partial, #context| async move {
            let #given = #called;
            #completions(#given).await
        })))
    };
    function.params().filter_map(complete).collect()
}

fn setup(glue: Glue<'_>, function: &Function) -> TokenStream {
    let (krate, setup) = (glue.krate, local("setup"));
    let mut config = None;
    let Called {
        statements, blamed, ..
    } = call(glue, function, TokenStream::new(), |input| match input {
        Input::Config(ty) => {
            config = Some(quote!(.config::<#ty>()));
            quote!(#setup.config::<#ty>()?)
        }
        Input::Service(ty) => quote!(#setup.service::<#ty>()?),
        Input::Param(_) | Input::Question(_) | Input::Fixed { .. } | Input::Registrar(_) => {
            TokenStream::new()
        }
    });
    let (needs, future) = (
        needs(function),
        future(
            function,
            &quote!(#statements #krate::__private::set_up::<Self>(#blamed)),
        ),
    );
    let addition = located(quote!(.setup(|#setup| #future)), function.ident.span());
    quote!(#config #needs #addition)
}

fn register(glue: Glue<'_>, function: &Function) -> TokenStream {
    let (krate, skill, registrar) = (glue.krate, local("skill"), local("registrar"));
    let Called {
        statements, blamed, ..
    } = call(
        glue,
        function,
        skill.to_token_stream(),
        |input| match input {
            Input::Registrar(ty) => located(registrar.to_token_stream(), ty.span()),
            _ => TokenStream::new(),
        },
    );
    quote!(.register(|#skill, #registrar| { #statements #krate::__private::nothing(#blamed) }))
}

fn cleanup(glue: Glue<'_>, function: &Function) -> TokenStream {
    let (krate, skill) = (glue.krate, local("skill"));
    let Called {
        statements, blamed, ..
    } = call(glue, function, quote!(&#skill), |_| TokenStream::new());
    let future = future(
        function,
        &quote!(#statements #krate::__private::nothing(#blamed)),
    );
    located(quote!(.cleanup(|#skill| #future)), function.ident.span())
}
