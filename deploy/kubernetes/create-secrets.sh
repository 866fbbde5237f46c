#!/usr/bin/env bash
# Usage: create-secrets.sh FOLDER [HOST]...
# Makes credentials in FOLDER unless it has them, and stores them as the Secrets that the manifests
# name. Each HOST is a further name by which the learner is reached. Needs landfall and kubectl.
# It also makes the namespace, which is $NAMESPACE or else landfall.
set -euo pipefail

folder=${1:?usage: create-secrets.sh FOLDER [HOST]...}
shift
namespace=${NAMESPACE:-landfall}

if [[ ! -e $folder/user.token ]]; then
  hosts=()
  for host in learner "learner.$namespace" "learner.$namespace.svc" "$@"; do hosts+=(--host "$host"); done
  landfall credentials --out "$folder" "${hosts[@]}" >/dev/null
fi
[[ -s $folder/password ]] || (umask 077 && head -c 18 /dev/urandom | base64 >"$folder/password")

kubectl get namespace "$namespace" >/dev/null 2>&1 || kubectl create namespace "$namespace" --save-config
kubectl label namespace "$namespace" --overwrite \
  pod-security.kubernetes.io/enforce=restricted pod-security.kubernetes.io/warn=restricted

store() {
  local name=$1 files=() file
  shift
  for file; do files+=(--from-file "$folder/$file"); done
  kubectl create secret generic "$name" --namespace "$namespace" "${files[@]}" --dry-run=client --output yaml |
    kubectl apply --server-side --filename -
}
store learner-credentials tls.crt tls.key worker.token user.token
store worker-credentials ca.crt worker.token
store user-credentials ca.crt user.token
store grafana-admin password
