import java.io.IOException;
import java.lang.annotation.Annotation;
import java.lang.management.ManagementFactory;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.nifi.annotation.behavior.Stateful;
import org.apache.nifi.annotation.behavior.TriggerWhenEmpty;
import org.apache.nifi.annotation.lifecycle.OnConfigurationRestored;
import org.apache.nifi.annotation.lifecycle.OnScheduled;
import org.apache.nifi.annotation.lifecycle.OnStopped;
import org.apache.nifi.annotation.lifecycle.OnUnscheduled;
import org.apache.nifi.attribute.expression.language.StandardPropertyValue;
import org.apache.nifi.components.PropertyDescriptor;
import org.apache.nifi.components.PropertyValue;
import org.apache.nifi.components.ValidationResult;
import org.apache.nifi.components.resource.StandardResourceContext;
import org.apache.nifi.components.resource.StandardResourceReferenceFactory;
import org.apache.nifi.components.state.Scope;
import org.apache.nifi.controller.ControllerService;
import org.apache.nifi.parameter.ParameterLookup;
import org.apache.nifi.processor.ProcessContext;
import org.apache.nifi.processor.Processor;
import org.apache.nifi.util.MockComponentLog;
import org.apache.nifi.util.MockProcessContext;
import org.apache.nifi.util.ReflectionUtils;
import org.apache.nifi.util.TestRunner;
import org.apache.nifi.util.TestRunners;

/** One run of a processor: all inputs are queued, and it is triggered until nothing changes. A source is triggered once. */
final class Trial {
    /** Says that NiFi refused the settings, or could not start with them. */
    static final class Invalid extends Exception {
        private static final long serialVersionUID = 1;

        Invalid(Object cause) {
            super(cause.toString());
        }
    }

    private static final int LOG_LINES = 3;
    /** The state that the last run left. */
    private static final Map<Scope, Map<String, String>> STATE = new HashMap<>();

    private final Main.Question question;
    private final Processor processor;
    private final TestRunner runner;
    private final ProcessContext context;
    private final Set<String> visited = new HashSet<>();
    private final List<ControllerService> enabled = new ArrayList<>();
    private final List<String> log = new ArrayList<>();

    Trial(Main.Question question) throws Exception {
        this.question = question;
        processor = (Processor) Components.create(question.type());
        // A server drops these levels unformatted, where the mock would keep them all.
        runner = TestRunners.newTestRunner(processor, new MockComponentLog("processor", processor) {
            @Override
            public void info(String message, Object... arguments) {
            }

            @Override
            public void debug(String message, Object... arguments) {
            }
        });
        runner.setValidateExpressionUsage(false);
        context = compiling((MockProcessContext) runner.getProcessContext());
    }

    Main.Answer run(boolean withOutputs) throws Exception {
        try {
            recall();
            start();
            Sessions sessions = new Sessions(processor, runner.getStateManager());
            question.inputs().forEach(sessions::enqueue);
            long began = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
            settle(sessions);
            long nanos = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - began;
            Map<String, List<Main.File>> result = withOutputs ? sessions.outputs() : new HashMap<>();
            result.keySet().removeAll(question.autoTerminate());
            // Stopping puts back what waits in bins, so that it counts as pending.
            invoke(OnUnscheduled.class);
            invoke(OnStopped.class);
            for (Scope scope : scopes()) {
                STATE.put(scope, runner.getStateManager().getState(scope).toMap());
            }
            runner.getLogger().getErrorMessages().forEach(m -> note(m.getMsg() + (m.getThrowable() == null ? "" : ": " + m.getThrowable())));
            return new Main.Answer(result, sessions.pending() == 0 ? null : sessions.pending(), null, log.isEmpty() ? null : log, nanos);
        } finally {
            enabled.reversed().forEach(runner::disableControllerService);
        }
    }

    private void recall() throws IOException {
        if (!question.resume()) {
            STATE.clear();
            StandIns.MapCacheClientService.forget();
        }
        for (Scope scope : scopes()) {
            if (!STATE.getOrDefault(scope, Map.of()).isEmpty()) {
                runner.getStateManager().setState(STATE.get(scope), scope);
            }
        }
    }

    private Scope[] scopes() {
        Stateful stateful = processor.getClass().getAnnotation(Stateful.class);
        return stateful == null ? new Scope[0] : stateful.scopes();
    }

    private void start() throws Exception {
        for (String id : question.services().keySet()) {
            enable(id);
        }
        runner.setIncomingConnection(!question.inputs().isEmpty());
        runner.setNonLoopConnection(!question.inputs().isEmpty());
        try {
            // A dynamic property's descriptor may depend on the declared ones, and keeps what it was when set.
            for (boolean dynamic : new boolean[] {false, true}) {
                question.properties().forEach((key, value) -> {
                    PropertyDescriptor descriptor = processor.getPropertyDescriptor(Components.key(processor, key));
                    if (processor.getPropertyDescriptors().contains(descriptor) != dynamic) {
                        runner.setProperty(descriptor, value);
                    }
                });
            }
            runner.setAnnotationData(question.annotationData());
            invoke(OnConfigurationRestored.class);
            processor.getRelationships().stream().filter(r -> !question.autoTerminate().contains(r.getName())).forEach(runner::addConnection);
            List<ValidationResult> problems = runner.validate().stream().filter(r -> !r.isValid()).toList();
            if (!problems.isEmpty()) {
                throw new Invalid(problems);
            }
            invoke(OnScheduled.class);
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof LinkageError missing) {
                throw missing;
            }
            throw new Invalid(e.getCause());
        } catch (RuntimeException e) {
            throw new Invalid(e);
        }
    }

    /** Enables a service, after those that it refers to. */
    private void enable(String id) throws Exception {
        Main.Question settings = question.services().get(id);
        if (settings == null || !visited.add(id)) {
            return;
        }
        for (String value : settings.properties().values()) {
            enable(value);
        }
        ControllerService service = (ControllerService) Components.create(settings.type());
        runner.addControllerService(id, service);
        try {
            settings.properties().forEach((key, value) -> runner.setProperty(service, Components.key(service, key), value));
            runner.enableControllerService(service);
        } catch (RuntimeException | AssertionError e) {
            throw new Invalid(e);
        }
        enabled.add(service);
    }

    private void settle(Sessions sessions) {
        if (question.inputs().isEmpty()) {
            trigger(sessions);
            return;
        }
        boolean whenEmpty = processor.getClass().isAnnotationPresent(TriggerWhenEmpty.class);
        // What is put back goes to the end of the queue, so each FlowFile gets a turn before the run counts as stuck.
        for (int idle = 0; idle < sessions.queued() + 2 && (whenEmpty || sessions.queued() > 0); idle++) {
            int queued = sessions.queued();
            int sent = sessions.sent();
            trigger(sessions);
            if (queued != sessions.queued() || sent != sessions.sent()) {
                idle = -1;
            }
        }
    }

    private void trigger(Sessions sessions) {
        try {
            processor.onTrigger(context, sessions);
        } catch (RuntimeException | StackOverflowError e) {
            note(e.toString());
        }
    }

    private void note(String line) {
        if (log.size() < LOG_LINES) {
            log.add(line);
        }
    }

    private void invoke(Class<? extends Annotation> step) throws ReflectiveOperationException {
        ReflectionUtils.invokeMethodsWithAnnotation(step, processor, context);
    }

    /** Returns a context that compiles each property once, as a server's does. The mock's does so on every read. */
    private ProcessContext compiling(MockProcessContext mock) {
        Map<String, PropertyValue> values = new HashMap<>();
        return (ProcessContext) Proxy.newProxyInstance(Trial.class.getClassLoader(), new Class<?>[] {ProcessContext.class}, (proxy, method, arguments) ->
                switch (method.getName()) {
                    case "getProperty" -> values.computeIfAbsent(arguments[0] instanceof PropertyDescriptor p ? p.getName() : (String) arguments[0], key -> {
                        PropertyDescriptor p = processor.getPropertyDescriptor(key);
                        String text = mock.getProperties().get(p);
                        return new StandardPropertyValue(new StandardResourceContext(new StandardResourceReferenceFactory(), p),
                                text == null ? p.getDefaultValue() : text, mock, ParameterLookup.EMPTY);
                    });
                    case "newPropertyValue" -> new StandardPropertyValue((String) arguments[0], mock, ParameterLookup.EMPTY);
                    default -> method.invoke(mock, arguments);
                });
    }
}
