//! The tower side of a server.

/// Makes a type with a method `respond(request)` a tower service for any body.
macro_rules! tower_service {
    ($service:ty) => {
        impl<B> tower_service::Service<http::Request<B>> for $service
        where
            B: http_body::Body<Data: Send, Error: Into<Box<dyn std::error::Error + Send + Sync>>>
                + Send
                + 'static,
        {
            type Response = http::Response<$crate::ResponseBody>;
            type Error = std::convert::Infallible;
            type Future =
                std::pin::Pin<Box<dyn Future<Output = Result<Self::Response, Self::Error>> + Send>>;

            fn poll_ready(
                &mut self,
                _: &mut std::task::Context<'_>,
            ) -> std::task::Poll<Result<(), Self::Error>> {
                std::task::Poll::Ready(Ok(()))
            }

            fn call(&mut self, request: http::Request<B>) -> Self::Future {
                let service = self.clone();
                Box::pin(async move {
                    Ok(service
                        .respond(request)
                        .await
                        .unwrap_or_else($crate::hosts::http::Refusal::into_response))
                })
            }
        }
    };
}
pub(crate) use tower_service;
