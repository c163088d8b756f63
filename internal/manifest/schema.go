package manifest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"millrace.dev/millrace/api/v1alpha1"
)

// A violation is a broken rule of one field or, if that is "", of a whole struct.
type violation struct{ field, message string }

type violations []violation

// checkSchema applies to one struct, and not to those within it, the rules that
// the API server takes from the markers in api/v1alpha1. Evaluating the CRDs
// themselves would link a CEL interpreter into every worker.
func checkSchema(value any) violations {
	var v violations
	switch s := value.(type) {
	case *metav1.ObjectMeta:
		v.check(s.Name == "" || len(validation.IsDNS1123Subdomain(s.Name)) == 0,
			"name", "may hold only lower-case letters, digits, hyphens and dots")
	case *corev1.ConfigMap:
		v.keys("data", sortedKeys(s.Data))
		v.keys("binaryData", sortedKeys(s.BinaryData))
	case *corev1.Secret:
		v.keys("data", sortedKeys(s.Data))
		v.keys("stringData", sortedKeys(s.StringData))
	case *v1alpha1.FlowDefinition:
		v.check(len(s.Name) <= v1alpha1.MaxFlowName && (s.Name == "" || len(validation.IsDNS1035Label(s.Name)) == 0), "metadata",
			"needs a name that suits a Service and a StatefulSet: at most %d lower-case letters, digits and hyphens, starting with a letter",
			v1alpha1.MaxFlowName)
		v.check(s.Spec.Source != nil || len(s.Spec.Processors) > 0, "spec", "needs a source or processors")
	case *v1alpha1.ProcessorConfig:
		v.check(s.Spec.Type != "", "spec", "needs a type")
	case *v1alpha1.ControllerService:
		v.check(s.Spec.Type != "", "spec", "needs a type")
	case *v1alpha1.FlowDefinitionSpec:
		v.flowSpec(s)
	case *v1alpha1.Autoscaling:
		v.check(s.MaxReplicas >= 1, "maxReplicas", "has to be at least 1")
		v.check(s.MinReplicas == nil || *s.MinReplicas >= 1 && *s.MinReplicas <= s.MaxReplicas, "minReplicas", "has to be from 1 to maxReplicas")
		v.check(s.ScaleDownDelaySeconds == nil || *s.ScaleDownDelaySeconds >= 0 && *s.ScaleDownDelaySeconds <= 86400,
			"scaleDownDelaySeconds", "has to be from 0 to 86400")
	case *v1alpha1.KPI:
		v.required("metric", s.Metric)
		v.check(s.Above != nil || s.Below != nil, "", "needs above, below or both")
		subjects := slices.DeleteFunc([]string{s.Group, s.Processor, s.Connection}, func(key string) bool { return key == "" })
		v.check(len(subjects) <= 1, "", "may have at most one of group, processor and connection")
		v.enum("severity", s.Severity, "info", "warning", "critical")
	case *v1alpha1.Inbound:
		v.atMost("allowedRanges", len(s.AllowedRanges), 256)
	case *v1alpha1.InboundService:
		v.enum("type", string(s.Type), "ClusterIP", "NodePort", "LoadBalancer")
	case *v1alpha1.InboundIngress:
		v.required("host", s.Host)
	case *v1alpha1.InboundGateway:
		v.required("name", s.Name)
		v.enum("routeKind", s.RouteKind, "HTTPRoute", "TLSRoute", "TCPRoute")
	case *v1alpha1.InboundTLS:
		v.required("secretName", s.SecretName)
	case *v1alpha1.Source:
		v.check(s.ConfigMapKeyRef != v1alpha1.KeyRef{}, "configMapKeyRef", "is required")
	case *v1alpha1.KeyRef:
		v.required("name", s.Name)
		v.required("key", s.Key)
	case *v1alpha1.ObjectRef:
		v.required("name", s.Name)
	case *corev1.PersistentVolumeClaimVolumeSource:
		v.required("claimName", s.ClaimName)
	case *corev1.KeyToPath:
		v.required("key", s.Key)
		v.required("path", s.Path)
	case *corev1.ResourceClaim:
		v.required("name", s.Name)
	case *v1alpha1.ParameterSource:
		v.exactlyOne("configMapRef and secretRef", s.ConfigMapRef, s.SecretRef)
	case *v1alpha1.ValueRef:
		v.required("kind", s.Kind)
		v.enum("kind", s.Kind, v1alpha1.KindSecret, v1alpha1.KindConfigMap)
		v.required("name", s.Name)
		v.required("key", s.Key)
	case *v1alpha1.Scheduling:
		v.check(s.Period == "" || s.Cron == "", "", "may have period or cron, not both")
		v.check(s.Concurrency == nil || *s.Concurrency >= 1, "concurrency", "has to be at least 1")
	case *v1alpha1.Retry:
		v.check(s.Count == nil || *s.Count >= 0, "count", "cannot be negative")
		v.enum("backoff", s.Backoff, "Penalize", "Yield")
	case *v1alpha1.Connection:
		v.check(s.MaxCount == nil || *s.MaxCount >= 0, "maxCount", "cannot be negative")
		v.enum("loadBalance", s.LoadBalance, "None", "RoundRobin", "PartitionByAttribute", "SingleNode")
	case *v1alpha1.Volume:
		v.check(len(s.Name) <= 40 && len(validation.IsDNS1123Label(s.Name)) == 0,
			"name", "has to be 1 to 40 lower-case letters, digits and hyphens")
		v.check(len(s.MountPath) > 1 && len(s.MountPath) <= 256 && s.MountPath[0] == '/' && !strings.Contains(s.MountPath, ":"),
			"mountPath", "has to be an absolute path below /, of at most 256 characters and with no colon")
		v.exactlyOne("claim, persistentVolumeClaim, configMap, secret and emptyDir",
			s.Claim, s.PersistentVolumeClaim, s.ConfigMap, s.Secret, s.EmptyDir)
	}
	return v
}

func (v *violations) flowSpec(s *v1alpha1.FlowDefinitionSpec) {
	v.check(s.Replicas == nil || *s.Replicas >= 0, "replicas", "cannot be negative")
	v.check(s.DrainTimeoutSeconds == nil || *s.DrainTimeoutSeconds >= 0, "drainTimeoutSeconds", "cannot be negative")
	v.enum("updateStrategy", string(s.UpdateStrategy), "Roll", "Drain", "Drop")
	v.enum("size", string(s.Size), "ExtraSmall", "Small", "Medium", "Large")
	v.atMost("parametersFrom", len(s.ParametersFrom), 64)
	v.atMost("processors", len(s.Processors), 10000)
	v.atMost("kpis", len(s.KPIs), 200)
	v.atMost("volumes", len(s.Volumes), 32)
	names, paths := map[string]bool{}, map[string]bool{}
	for _, volume := range s.Volumes {
		v.check(!names[volume.Name], "volumes", "has the name %q twice", volume.Name)
		v.check(!paths[volume.MountPath], "volumes", "has the mountPath %q twice", volume.MountPath)
		names[volume.Name], paths[volume.MountPath] = true, true
	}
}

func (v *violations) check(holds bool, field, format string, args ...any) {
	if !holds {
		*v = append(*v, violation{field, fmt.Sprintf(format, args...)})
	}
}

func (v *violations) required(field, value string) { v.check(value != "", field, "is required") }

func (v *violations) atMost(field string, n, limit int) {
	v.check(n <= limit, field, "has %d entries, and the limit is %d", n, limit)
}

func (v *violations) enum(field, value string, allowed ...string) {
	v.check(value == "" || slices.Contains(allowed, value), field, "has to be one of %s", strings.Join(allowed, ", "))
}

func (v *violations) exactlyOne(names string, pointers ...any) {
	set := slices.DeleteFunc(pointers, func(p any) bool { return reflect.ValueOf(p).IsNil() })
	v.check(len(set) == 1, "", "needs exactly one of %s", names)
}

func (v *violations) keys(field string, keys []string) {
	for _, key := range keys {
		v.check(validKey(key), field,
			`has the key %q, and a key may hold only letters, digits and "-_."; BATCH_SIZE sets the parameter "Batch Size"`, key)
	}
}
