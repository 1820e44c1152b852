use aws_sdk_s3::operation::delete_objects::DeleteObjectsOutput;
use aws_sdk_s3::types::{Delete, EncodingType, ObjectIdentifier};

use crate::aws::ec2::flow_log;
use crate::aws::elb::access_logs;
use crate::aws::iam::trust_policy;
use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("bucket", "s3", Role::Other, Found::OneByOne)
    .known_as("s3:", "S3::Bucket")
    .linking_to(&kms::ENCRYPTED)
    .linked_from(&[&load_balancer::KIND, &classic_load_balancer::KIND]);

const GONE: &[&str] = &["NoSuchBucket"];
const LIST: Op = Op::new("s3", "ListBuckets").permitted_by("ListAllMyBuckets");
/// A redirect means that the bucket is in another region, and so not part of this run.
const READ_TAGS: Op = Op::new("s3", "GetBucketTagging").gone(&["NoSuchBucket", "PermanentRedirect"]);
const READ_KEY: Op = Op::new("s3", "GetBucketEncryption")
    .gone(&["NoSuchBucket", "ServerSideEncryptionConfigurationNotFoundError"])
    .permitted_by("GetEncryptionConfiguration");
const READ_POLICY: Op = Op::new("s3", "GetBucketPolicy").gone(&["NoSuchBucket", "NoSuchBucketPolicy"]);
const LIST_VERSIONS: Op = Op::new("s3", "ListObjectVersions").gone(GONE).permitted_by("ListBucketVersions");
const LIST_UPLOADS: Op = Op::new("s3", "ListMultipartUploads").gone(GONE).permitted_by("ListBucketMultipartUploads");
const ABORT_UPLOAD: Op = Op::new("s3", "AbortMultipartUpload").gone(&["NoSuchBucket", "NoSuchUpload"]);
const DELETE_OBJECTS: Op = Op::new("s3", "DeleteObjects")
    .gone(&["NoSuchBucket", "NoSuchKey", "NoSuchVersion"])
    .permitted_by("DeleteObjectVersion");
const DELETE_UNVERSIONED: Op = DELETE_OBJECTS.permitted_by("DeleteObject");
const DELETE: Op = Op::new("s3", "DeleteBucket").gone(GONE).blocked(&["BucketNotEmpty", "OperationAborted"]);

/// Deletes the first page of versions and markers. Returns whether there were any.
async fn delete_some_objects(aws: &Aws, bucket: &str) -> Result<bool> {
    // XML cannot carry every character that a key may have.
    let request = aws.s3().list_object_versions().bucket(bucket).max_keys(1000).encoding_type(EncodingType::Url);
    let Some(page) = aws.call(&LIST_VERSIONS, || request.clone().send()).await? else { return Ok(false) };
    let versions = page.versions().iter().map(|version| (version.key(), version.version_id.clone()));
    let markers = page.delete_markers().iter().map(|marker| (marker.key(), marker.version_id.clone()));
    let plain = |key: &str| match page.encoding_type() {
        Some(_) => percent_encoding::percent_decode_str(&key.replace('+', " ")).decode_utf8_lossy().into_owned(),
        None => key.to_owned(),
    };
    let objects = versions
        .chain(markers)
        .filter_map(|(key, version)| ObjectIdentifier::builder().key(plain(key?)).set_version_id(version).build().ok());
    let (odd, usual): (Vec<_>, Vec<_>) = objects.partition(|object| object.key().contains(char::is_control));
    for objects in usual.chunks(1000) {
        let delete = Delete::builder().set_objects(Some(objects.to_vec())).quiet(true).build().ok();
        let request = aws.s3().delete_objects().bucket(bucket).set_delete(delete);
        let faults = |reply: &DeleteObjectsOutput| {
            reply.errors().iter().map(|it| Fault::new(it.code().unwrap_or_default(), text(it.message()))).collect()
        };
        aws.call_for_each(&DELETE_OBJECTS, || request.clone().send(), faults).await.map_err(name_a_lock)?;
    }
    for object in &odd {
        let request =
            aws.s3().delete_object().bucket(bucket).key(object.key()).set_version_id(object.version_id.clone());
        aws.change(&DELETE_OBJECTS, || request.clone().send()).await.map_err(name_a_lock)?;
    }
    Ok(!(usual.is_empty() && odd.is_empty()))
}

/// Object lock answers as a missing permission does, and no permission helps.
fn name_a_lock(failure: Failure) -> Failure {
    if failure.message.to_lowercase().contains("object lock") {
        Failure { class: Class::Fatal, ..failure }
    } else {
        failure
    }
}

async fn abort_some_uploads(aws: &Aws, bucket: &str) -> Result<bool> {
    let Some(page) = aws.call(&LIST_UPLOADS, || aws.s3().list_multipart_uploads().bucket(bucket).send()).await? else {
        return Ok(false);
    };
    for upload in page.uploads() {
        let request = aws
            .s3()
            .abort_multipart_upload()
            .bucket(bucket)
            .set_key(upload.key.clone())
            .set_upload_id(upload.upload_id.clone());
        aws.change(&ABORT_UPLOAD, || request.clone().send()).await?;
    }
    Ok(page.is_truncated() == Some(true))
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[
        DELETE,
        DELETE_OBJECTS,
        DELETE_UNVERSIONED,
        ABORT_UPLOAD,
        LIST,
        READ_TAGS,
        READ_KEY,
        READ_POLICY,
        flow_log::LIST,
        load_balancer::LIST,
        load_balancer::READ_ATTRIBUTES,
        classic_load_balancer::LIST,
        access_logs::READ_CLASSIC,
        LIST_VERSIONS,
        LIST_UPLOADS,
    ];
    Deleter::new(&KIND, OPS, list, delete)
        .reading_tags(read_tags)
        .in_bulk(Bulk::Search)
        .reading_links(read_links)
        .inspecting(inspect)
        .emptying(empty)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    // S3's FIPS hosts exist only with a bucket's name in front.
    let client = aws_sdk_s3::Client::from_conf(aws.s3().config().to_builder().use_fips(false).build());
    let request = client.list_buckets().bucket_region(&aws.region).max_buckets(1000);
    let buckets = pages!(aws, LIST, request, buckets, set_continuation_token, continuation_token)?;
    Ok(buckets
        .iter()
        .filter(|bucket| bucket.bucket_region().is_none_or(|region| region == aws.region))
        .map(|bucket| {
            let name = text(bucket.name());
            let arn = format!("arn:{}:s3:::{name}", aws.account.partition);
            Resource {
                data: Some(Data::Live),
                created: time(bucket.creation_date()),
                ..Resource::named(&KIND, arn, &name)
            }
        })
        .collect())
}

async fn read_tags(aws: &Aws, resource: &Resource) -> Result<Option<Tags>> {
    match aws.call(&READ_TAGS, || aws.s3().get_bucket_tagging().bucket(resource.api_name()).send()).await {
        Err(failure) if failure.code == "NoSuchTagSet" => Ok(Some(Tags::new())),
        reply => Ok(reply?.map(|reply| tags!(reply.tag_set()))),
    }
}

/// Clusters of Cluster API may share a bucket, in which each key is one of these folders and a machine's name.
async fn inspect(aws: &Aws, mut bucket: Resource) -> Result<Vec<Resource>> {
    const FOLDERS: [&str; 3] = ["control-plane/", "node/", "machine-pool/"];
    let entries = async |prefix: &str| {
        let request = aws.s3().list_object_versions().bucket(bucket.api_name()).prefix(prefix).delimiter("/");
        let request = request.encoding_type(EncodingType::Url);
        let page = aws.call(&LIST_VERSIONS, || request.clone().send()).await?;
        let folders = page.iter().flat_map(|page| page.common_prefixes()).filter_map(|it| it.prefix());
        let current = page.iter().flat_map(|page| page.versions()).filter(|it| it.is_latest() != Some(false));
        let keys = folders.chain(current.filter_map(|it| it.key()));
        Ok(keys
            .map(|key| percent_encoding::percent_decode_str(key).decode_utf8_lossy().into_owned())
            .collect::<Vec<_>>())
    };
    let request = aws.s3().get_bucket_policy().bucket(bucket.api_name());
    let (top, policy) = tokio::try_join!(entries(""), aws.call(&READ_POLICY, || request.clone().send()))?;
    let opened = top.iter().filter(|key| FOLDERS.contains(&key.as_str()));
    let folders = gather(opened, async |folder: &String| entries(folder).await).await?;
    let domains = top.iter().filter_map(|key| key.strip_suffix('/')).filter(|folder| folder.contains('.'));
    bucket.detail = Detail::Bucket { folders, domains: domains.map(str::to_owned).collect() };
    // A load balancer can write its logs only where the policy admits its service, or that service's account.
    if policy.and_then(|it| it.policy).is_some_and(|policy| !trust_policy::read(&policy).others.is_empty()) {
        access_logs::link_writers(aws, &mut bucket).await?;
    }
    Ok(vec![bucket])
}

async fn read_links(aws: &Aws, bucket: &Resource) -> Result<Vec<Link>> {
    let reply = aws.call(&READ_KEY, || aws.s3().get_bucket_encryption().bucket(bucket.api_name()).send()).await?;
    let rules = reply.iter().filter_map(|reply| reply.server_side_encryption_configuration()).flat_map(|it| it.rules());
    let keys = rules.map(|rule| rule.apply_server_side_encryption_by_default()?.kms_master_key_id());
    Ok(links_of(bucket, |resource| keys.for_each(|key| kms::link_key(resource, Relation::Needs, key))))
}

async fn empty(aws: &Aws, owned: &Owned) -> Result<Reply> {
    while abort_some_uploads(aws, owned.api_name()).await? {}
    while delete_some_objects(aws, owned.api_name()).await? {}
    Ok(Reply::Accepted)
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.s3().delete_bucket().bucket(owned.api_name()).send()).await
}
