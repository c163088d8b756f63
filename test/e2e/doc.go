// Package e2e tests Millrace as it is used: installed with Helm or install.yaml,
// driven with kubectl, and running on a real kubelet. "make e2e" builds a
// release and supplies a throwaway cluster.
//
// Each test has a namespace of its own that enforces the restricted Pod
// Security standard, and that is described in the log if the test fails. Tests
// of flows start with flowNamespace, run in parallel and share one operator.
// Tests of installation are serial, so Go finishes them before those begin.
//
// To keep the cluster between runs, start it with "hack/cluster up".
package e2e
