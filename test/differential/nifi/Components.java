import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.nifi.annotation.behavior.InputRequirement;
import org.apache.nifi.components.AllowableValue;
import org.apache.nifi.components.ConfigurableComponent;
import org.apache.nifi.components.PropertyDescriptor;
import org.apache.nifi.controller.ControllerService;
import org.apache.nifi.processor.Processor;
import org.apache.nifi.processor.Relationship;
import org.apache.nifi.util.NoOpProcessor;
import org.apache.nifi.util.TestRunners;

/** Finds and describes the processors and services on the class path. */
final class Components {
    record Description(String type, String input, List<String> relationships, List<Property> properties) {
    }

    record Property(String name, String defaultValue, List<String> values, Boolean required, Boolean sensitive, Boolean service, String scope) {
    }

    private static final Map<String, String> CLASSES = new HashMap<>();

    private Components() {
    }

    /** Makes a component from its full or short class name. A class nested in StandIns serves for a missing one. */
    static ConfigurableComponent create(String type) throws ReflectiveOperationException, IOException {
        String name = classes().getOrDefault(type, "StandIns$" + shortName(type));
        return (ConfigurableComponent) Class.forName(name).getDeclaredConstructor().newInstance();
    }

    static Description describe(String type) throws Exception {
        if (!classes().containsKey(type)) {
            throw new ClassNotFoundException(type);
        }
        ConfigurableComponent component = create(type);
        List<String> relationships = null;
        if (component instanceof Processor processor) {
            TestRunners.newTestRunner(processor);
            relationships = processor.getRelationships().stream().map(Relationship::getName).sorted().toList();
        } else {
            TestRunners.newTestRunner(NoOpProcessor.class).addControllerService("service", (ControllerService) component);
        }
        InputRequirement input = component.getClass().getAnnotation(InputRequirement.class);
        List<Property> properties = new ArrayList<>();
        for (PropertyDescriptor p : component.getPropertyDescriptors()) {
            List<String> values = p.getAllowableValues() == null ? null : p.getAllowableValues().stream().map(AllowableValue::getValue).toList();
            properties.add(new Property(p.getName(), p.getDefaultValue(), values, p.isRequired(), p.isSensitive(),
                    p.getControllerServiceDefinition() != null, p.isExpressionLanguageSupported() ? p.getExpressionLanguageScope().name() : null));
        }
        return new Description(component.getClass().getName(), input == null ? null : input.value().name(), relationships, properties);
    }

    /** Returns a component's key for a property, which later versions of NiFi mostly key by its display name. */
    static String key(ConfigurableComponent component, String key) {
        List<PropertyDescriptor> declared = component.getPropertyDescriptors();
        if (declared.stream().anyMatch(p -> p.getName().equals(key))) {
            return key;
        }
        return declared.stream().filter(p -> p.getDisplayName().equals(key)).map(PropertyDescriptor::getName).findFirst().orElse(key);
    }

    private static Map<String, String> classes() throws IOException {
        if (CLASSES.isEmpty()) {
            for (Class<?> kind : List.of(Processor.class, ControllerService.class)) {
                for (URL list : Collections.list(ClassLoader.getSystemResources("META-INF/services/" + kind.getName()))) {
                    try (InputStream in = list.openStream()) {
                        new String(in.readAllBytes(), StandardCharsets.UTF_8).lines().map(String::strip).filter(line -> !line.startsWith("#")).forEach(name -> {
                            CLASSES.put(name, name);
                            CLASSES.putIfAbsent(shortName(name), name);
                        });
                    }
                }
            }
        }
        return CLASSES;
    }

    private static String shortName(String type) {
        return type.substring(type.lastIndexOf('.') + 1);
    }
}
