//! Shorthands over SDK types that have the same shape and no common trait.

/// Reads every page of a list, each through the retry helper.
macro_rules! pages {
    ($aws:expr, $op:expr, $request:expr, $items:ident) => {
        pages!($aws, $op, $request, $items, set_next_token, next_token)
    };
    ($aws:expr, $op:expr, $request:expr, $items:ident, $set_token:ident, $token:ident) => {{
        let request = $request;
        $crate::runtime::retry::all_pages(&$op, async |token: Option<String>| {
            let page = $aws.call(&$op, || request.clone().$set_token(token.clone()).send()).await?;
            Ok(page.map(|page| (page.$items().to_vec(), page.$token().map(str::to_owned))))
        })
        .await
    }};
}

/// Lists an EC2 kind by a query, in as many calls as the limit on filter values demands.
macro_rules! ec2_list {
    ($aws:expr, $op:expr, $filters:expr, $request:expr, $items:ident) => {
        ec2_list!($aws, $op, $filters, $request, $items, set_filters)
    };
    ($aws:expr, $op:expr, $filters:expr, $request:expr, $items:ident, $set_filters:ident) => {
        futures::future::try_join_all(
            $filters.into_iter().map(async |filters| pages!($aws, $op, $request.$set_filters(filters), $items)),
        )
        .await
        .map(|lists| lists.into_iter().flatten())
    };
}

/// Turns a service's own list of tags into ours.
macro_rules! tags {
    ($list:expr) => {
        tags!($list, key, value)
    };
    ($list:expr, $key:ident, $value:ident) => {
        $list
            .iter()
            .map(|tag| ($crate::aws::text(tag.$key()), $crate::aws::text(tag.$value())))
            .collect::<$crate::model::resource::Tags>()
    };
}

/// Sends a change through the retry helper.
macro_rules! send {
    ($aws:expr, $op:expr, $request:expr) => {{
        let request = $request;
        $aws.change(&$op, || request.clone().send()).await
    }};
}
