# An audit in eight shards, as an Indexed Job. It has not been run on Kubernetes.
# The image must have skillvet on its path. A pod that is evicted or killed resumes from its file.
# The `audit` volume must be writable from every node, and support file locks. After
#   kubectl wait --for=condition=complete --timeout=2h job/audit
# run this in a pod with that volume:
#   skillvet merge /audit/shard-*.db --db /audit/audit.db --format html --output /audit/audit.html
apiVersion: batch/v1
kind: Job
metadata: { name: audit }
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  backoffLimitPerIndex: 3
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: audit
          image: registry.example/skillvet
          command: [sh, -c]
          args:
            - |
              shard=$(expr "$JOB_COMPLETION_INDEX" + 1)
              exec skillvet audit /mirror --db "/audit/shard-$shard.db" --shard "$shard/8" \
                --jobs 2 --memory 1024 --fail-on never
          # Above --jobs times --memory, so that a blow-up ends one worker and not the pod.
          resources: { limits: { cpu: "2", memory: 3Gi } }
          volumeMounts:
            - { name: mirror, mountPath: /mirror, readOnly: true }
            - { name: audit, mountPath: /audit }
      volumes:
        - { name: mirror, persistentVolumeClaim: { claimName: mirror } }
        - { name: audit, persistentVolumeClaim: { claimName: audit } }
