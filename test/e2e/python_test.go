//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"millrace.dev/millrace/api/v1alpha1"
)

const signingSource = `import hashlib
from nifiapi.flowfiletransform import FlowFileTransform, FlowFileTransformResult
from nifiapi.properties import ExpressionLanguageScope, PropertyDescriptor

class Sign(FlowFileTransform):
    def getPropertyDescriptors(self):
        return [
            PropertyDescriptor("Key", required=True, sensitive=True),
            PropertyDescriptor("Salt", sensitive=True),
            PropertyDescriptor("Subject", expression_language_scope=ExpressionLanguageScope.FLOWFILE_ATTRIBUTES),
        ]

    def transform(self, context, flowfile):
        key = context.getProperty("Key").getValue() + context.getProperty("Salt").getValue()
        subject = context.getProperty("Subject").evaluateAttributeExpressions(flowfile).getValue()
        print("signed", subject, hashlib.sha256(key.encode()).hexdigest(), "with", key)
        return FlowFileTransformResult("success")
`

const signingFlow = `
apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: sign}
spec:
  processors:
    Generate: {type: GenerateFlowFile, properties: {customer: acme}, scheduling: {period: 1 sec}}
    Sign:
      type: Sign
      python: {configMapKeyRef: {name: code, key: Sign.py}}
      properties: {Subject: "${customer:toUpper()}-order", Salt: written-salt}
      propertyRefs: {Key: {kind: Secret, name: signing, key: key}}
      autoTerminate: [success, failure]
  connections:
    In: {from: Generate, relationships: [success], to: Sign}
`

func TestPythonProcessor(t *testing.T) {
	ns := flowNamespace(t)
	edit := func(old, replacement string) {
		source := toJSON(t, strings.Replace(signingSource, old, replacement, 1))
		ns.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: code}, data: {Sign.py: " + source + "}}")
	}
	signature := fmt.Sprintf(" ACME-order %x", sha256.Sum256([]byte("secret-keywritten-salt")))
	ns.secret("signing", map[string][]byte{"key": []byte("secret-key")})
	edit("", "")
	ns.apply(signingFlow)
	first := ns.awaitFlow("sign", v1alpha1.ConditionReady).Revision
	ns.awaitLog("sign", "signed"+signature)
	if shown := ns.kubectl("logs", "sign-0"); strings.Contains(shown, "secret-key") || strings.Contains(shown, "written-salt") {
		t.Errorf("the log shows a sensitive value:\n%s", shown)
	}

	edit(`"signed"`, `"sealed"`)
	good := ns.awaitFlow("sign", v1alpha1.ConditionReady, func(s v1alpha1.FlowDefinitionStatus) bool { return s.Revision != first }).Revision
	ns.awaitLog("sign", "sealed"+signature)

	edit("flowfile):", "flowfile)")
	status := ns.awaitFlow("sign", v1alpha1.ConditionStalled,
		func(s v1alpha1.FlowDefinitionStatus) bool { return s.Revision == good && s.ReadyReplicas == 1 })
	if text := toJSON(t, status); !strings.Contains(text, "Sign.py, line 13: SyntaxError") {
		t.Errorf("the status does not give the line: %s", text)
	}
	ns.awaitLog("sign", "sealed"+signature)
}
