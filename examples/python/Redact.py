import re

from nifiapi.flowfile import InputFlowFile
from nifiapi.flowfiletransform import FlowFileTransform, FlowFileTransformResult
from nifiapi.properties import ExpressionLanguageScope, ProcessContext, PropertyDescriptor, StandardValidators


class Redact(FlowFileTransform):
    class Java:
        implements = ["org.apache.nifi.python.processor.FlowFileTransform"]

    class ProcessorDetails:
        version = "1.0.0"
        description = "Replaces each match of a pattern."

    PATTERN = PropertyDescriptor(
        name="Pattern",
        description="What to replace, as a Python regular expression.",
        required=True,
        validators=[StandardValidators.NON_EMPTY_VALIDATOR],
    )
    REPLACEMENT = PropertyDescriptor(
        name="Replacement",
        description="What to put in its place.",
        default_value="[redacted]",
        expression_language_scope=ExpressionLanguageScope.FLOWFILE_ATTRIBUTES,
    )

    def getPropertyDescriptors(self) -> list[PropertyDescriptor]:
        return [self.PATTERN, self.REPLACEMENT]

    def onScheduled(self, context: ProcessContext) -> None:
        self.pattern = re.compile(context.getProperty(self.PATTERN).getValue() or "")

    def transform(self, context: ProcessContext, flowfile: InputFlowFile) -> FlowFileTransformResult:
        replacement = context.getProperty(self.REPLACEMENT).evaluateAttributeExpressions(flowfile).getValue() or ""
        text, count = self.pattern.subn(lambda _: replacement, flowfile.getContentsAsBytes().decode())
        return FlowFileTransformResult("success", attributes={"redactions": str(count)}, contents=text)
