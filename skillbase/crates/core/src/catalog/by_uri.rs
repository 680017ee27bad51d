//! Finds the resource that a URI is of.

use percent_encoding::percent_decode_str;

use super::Instance;
use crate::session::Access;
use crate::skill::ResourceInfo;

/// A longer URI is of no resource.
const MAX_URI_BYTES: usize = 8 << 10;

/// The resource of any access level that fits `uri` most closely, and its instance. Of equal ones, it is the first
/// that a caller of `access` may read.
pub(super) fn resource_at<'a>(
    instances: impl Iterator<Item = &'a Instance>,
    uri: &str,
    access: Access,
) -> Option<(&'a Instance, &'a ResourceInfo)> {
    if uri.len() > MAX_URI_BYTES {
        return None;
    }
    let (skill, path) = uri
        .strip_prefix("skill://")
        .and_then(|rest| rest.split_once('/'))
        .unwrap_or_default();
    let path = percent_decode_str(path).decode_utf8_lossy();
    let decoded = percent_decode_str(uri).decode_utf8_lossy();
    let (mut best, mut best_rank) = (None, None);
    for instance in instances {
        for resource in instance
            .resources()
            .iter()
            .chain(instance.resource_templates())
        {
            let is_named = !resource.is_template()
                && resource.name() == path
                && instance.portable_name() == skill;
            let fit = is_named.then_some(usize::MAX).or_else(|| resource.fit(uri));
            let may_read = resource.access() <= access;
            // A looser template would decode `%70rivate/a` to the very path that a closer one keeps from the caller.
            let fit = fit.or_else(|| (!may_read).then(|| resource.fit(&decoded))?);
            let rank = fit.map(|fit| (fit, may_read));
            if rank > best_rank {
                (best, best_rank) = (Some((instance, resource)), rank);
            }
        }
    }
    best
}
