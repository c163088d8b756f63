package controllers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers"
	"millrace.dev/millrace/controllers/workload"
)

func TestResourcesWinOverTheSize(t *testing.T) {
	t.Parallel()
	ns, _ := running(t, "size: Medium", "resources: {limits: {cpu: 300m}}")
	r := ns.worker(0).Spec.Containers[0].Resources
	if got := fmt.Sprint(r.Requests.Cpu(), r.Requests.Memory(), r.Limits.Memory()); got != "300m 1Gi 2Gi" {
		t.Errorf("the CPU request, the memory request and the memory limit are %s", got)
	}
}

func TestTheScaleSubresourceBringsADisruptionBudget(t *testing.T) {
	t.Parallel()
	ns, def := running(t)
	awaitGone[policyv1.PodDisruptionBudget](ns, "orders-workers")
	scale := &autoscalingv1.Scale{}
	must(t, ns.SubResource("scale").Get(t.Context(), def, scale))
	if scale.Status.Replicas != 1 || scale.Status.Selector != workload.FlowLabel+"=orders" {
		t.Errorf("an HPA would see %+v", scale.Status)
	}
	scale.ResourceVersion, scale.Spec.Replicas = "", 3
	must(t, ns.SubResource("scale").Update(t.Context(), def, client.WithSubResourceBody(scale)))
	ns.awaitFlow("Running", "3 workers")
	await(ns, "orders-workers", func(b *policyv1.PodDisruptionBudget) bool { return b.Spec.MaxUnavailable.IntValue() == 1 })
	ns.edit("replicas: 1")
	awaitGone[policyv1.PodDisruptionBudget](ns, "orders-workers")
}

func TestAPodTemplateIsMergedAndRolledBack(t *testing.T) {
	t.Parallel()
	ns, def := running(t, `podTemplate:
    metadata: {labels: {team: data}, annotations: {note: kept}}
    serviceAccountAnnotations: {eks.amazonaws.com/role-arn: orders}
    spec:
      nodeSelector: {pool: flows}
      containers:
        - {name: proxy, image: proxy, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
        - {name: worker, env: [{name: REGION, value: eu}]}`)
	pod := ns.worker(0, runs("worker"))
	if pod.Labels["team"] != "data" || pod.Annotations["note"] != "kept" || pod.Spec.NodeSelector["pool"] != "flows" || len(pod.Spec.Containers) != 2 ||
		!slices.Contains(pod.Spec.Containers[0].Env, corev1.EnvVar{Name: "REGION", Value: "eu"}) {
		t.Errorf("the pod is %+v", pod)
	}
	await(ns, "orders-worker", func(a *corev1.ServiceAccount) bool { return a.Annotations["eks.amazonaws.com/role-arn"] == "orders" })

	ns.edit("podTemplate: {spec: {serviceAccountName: shared}}")
	ns.awaitNext(def)
	await(ns, "orders-worker", func(b *rbacv1.RoleBinding) bool { return len(b.Subjects) == 1 && b.Subjects[0].Name == "shared" })

	ns.edit("podTemplate: {spec: {nodeSelector: {pool: other}, dnsPolicy: Sometimes}}")
	ns.awaitFlow("RolledBack", "dnsPolicy")
	await(ns, "orders", func(set *appsv1.StatefulSet) bool { return set.Spec.Template.Spec.NodeSelector["pool"] == "flows" })
}

func TestMistakesInAPodTemplateAreNamed(t *testing.T) {
	t.Parallel()
	ns, _ := running(t)
	pod := ns.worker(0)
	for template, message := range map[string]string{
		"spec: {nodeSelecter: {a: b}}":                                        `unknown field "nodeSelecter"`,
		"spec: {tolerations: {key: a}}":                                       "tolerations",
		"spec: {containers: [{name: worker, $patch: delete}]}":                "$patch",
		"spec: {containers: [{name: main, env: [{name: A}]}]}":                `name it "worker"`,
		"spec: {containers: [{name: worker, image: other}]}":                  "spec.image",
		"spec: {containers: [{name: worker, env: [{name: TZ, value: CET}]}]}": "spec.timeZone",
		"spec: {volumes: [{name: millrace-data, emptyDir: {}}]}":              "data volume",
		"spec: {automountServiceAccountToken: false}":                         "token",
		"metadata: {labels: {millrace.dev/flow: other}}":                      "the operator's to set",
		"metadata: {labels: {team: a b}}":                                     "podTemplate.metadata.labels",

		"spec: {containers: [{name: worker, volumeMounts: [{name: tmp, mountPath: /var/lib/millrace/x}]}]}": "choose another mountPath",
	} {
		ns.apply(ordersWith("podTemplate: {" + template + "}"))
		ns.awaitFlow("Invalid", message)
	}
	ns.expectUntouched(pod)
}

func TestANewOperatorRollsAFewFlowsAtATime(t *testing.T) {
	ns, names := newNamespace(t), []string{"a", "b", "c", "d"}
	for _, name := range names {
		ns.apply(strings.Replace(orders, "orders", name, 1))
		await(ns, name, func(def *v1alpha1.FlowDefinition) bool { return says(def, def.Status.Status, "Running") })
	}
	restartOperator(t, func(o *controllers.Options) {
		o.Workers.Image, o.ConcurrentUpgrades, o.Namespaces = manual, 2, []string{ns.name}
	})
	expect := func(wantRolling, wantWaiting int) (rolling, waiting []string) {
		t.Helper()
		eventually(t, func() error {
			rolling, waiting = nil, nil
			for _, name := range names {
				if def := await[v1alpha1.FlowDefinition](ns, name); says(def, def.Status.Status, "Progressing") {
					rolling = append(rolling, name)
				} else if says(def, def.Status.Status, "Running", "waits for other flows") {
					waiting = append(waiting, name)
				}
			}
			if len(rolling) != wantRolling || len(waiting) != wantWaiting {
				return fmt.Errorf("%v roll and %v wait", rolling, waiting)
			}
			return nil
		})
		return rolling, waiting
	}
	rolling, _ := expect(2, 2)
	ns.setCondition(await(ns, rolling[0]+"-0", runs(manual)), isReady)
	_, waiting := expect(2, 1)
	await(ns, waiting[0]+"-0", runs("worker"))

	must(t, ns.tryPatch(named[v1alpha1.FlowDefinition](waiting[0]), `spec: {parameters: {Port: "8081"}}`))
	expect(3, 0)
}
