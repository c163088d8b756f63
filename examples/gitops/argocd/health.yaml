# Teaches Argo CD the health of Millrace's three kinds:
#   kubectl patch configmap argocd-cm --namespace argocd --patch-file health.yaml
data:
  resource.customizations.health.millrace.dev_FlowDefinition: &health |
    if obj.status == nil or obj.status.conditions == nil or obj.status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "The operator has not seen this change yet" }
    end
    local health = { status = "Progressing" }
    for _, condition in ipairs(obj.status.conditions) do
      if condition.type == "Stalled" and condition.status == "True" then
        return { status = "Degraded", message = condition.message }
      elseif condition.type == "Ready" then
        health.message = condition.message
        if condition.status == "True" then
          health.status = condition.reason == "Suspended" and "Suspended" or "Healthy"
        end
      end
    end
    return health
  resource.customizations.health.millrace.dev_ProcessorConfig: *health
  resource.customizations.health.millrace.dev_ControllerService: *health
