# An hourly sweep in four shards. Set the image and the policy, and give the service account an AWS role.
# Owners are warned through a webhook, which you store with:
#   kubectl -n teardown-sweep create secret generic webhook --from-literal=url=URL
# The namespace is the sweep's own, so applying or deleting this file leaves the spot handler alone.
apiVersion: v1
kind: Namespace
metadata:
  name: teardown-sweep
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sweep
  namespace: teardown-sweep
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: sweep
  namespace: teardown-sweep
data:
  teardown.toml: |
    version = 1
    older-than = "6h"
    tag = ["purpose=e2e"]
    all-regions = true
    max-live = 10
    grace = "12h"
    # Until you add this, an expired cluster's data stays and the sweep exits 3.
    # data = "delete"
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: sweep
  namespace: teardown-sweep
spec:
  schedule: "17 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # `completions` must equal the N of --shard.
      completionMode: Indexed
      completions: 4
      parallelism: 4
      # One shard's exit 3 must not end the others. The next sweep is the retry.
      backoffLimitPerIndex: 0
      template:
        spec:
          serviceAccountName: sweep
          restartPolicy: Never
          containers:
            - name: sweep
              image: teardown:0.2.0
              args: [sweep, --config=/etc/teardown/teardown.toml, --shard=$(SHARD)/4, --timeout=50m, --log-format=json, --yes]
              env:
                - name: SHARD
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
                - name: TEARDOWN_NOTIFY_URL
                  valueFrom:
                    secretKeyRef: { name: webhook, key: url }
                - name: GITHUB_TOKEN
                  valueFrom:
                    secretKeyRef: { name: github, key: token, optional: true }
              volumeMounts:
                - { name: policy, mountPath: /etc/teardown, readOnly: true }
              resources:
                requests: { cpu: 100m, memory: 256Mi }
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
                seccompProfile: { type: RuntimeDefault }
          volumes:
            - name: policy
              configMap: { name: sweep }
