import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Answers each JSON line of standard input with one on standard output, from NiFi's own components. */
public final class Main {
    /**
     * A line of "millrace try --jsonl", or one of its services. With describe, the answer is the type's
     * descriptors. With time, its CPU time is the least of repeated runs. With resume, the processor's state and
     * the map cache are those that the run before left.
     */
    record Question(String type, Map<String, String> properties, String annotationData, List<String> autoTerminate,
                    Map<String, Question> services, List<File> inputs, boolean describe, boolean time, boolean resume) {
        Question {
            properties = Objects.requireNonNullElse(properties, Map.of());
            autoTerminate = Objects.requireNonNullElse(autoTerminate, List.of());
            services = Objects.requireNonNullElse(services, Map.of());
            inputs = Objects.requireNonNullElse(inputs, List.of());
        }
    }

    /** A FlowFile. Content that is not UTF-8 travels in base64. */
    record File(Map<String, String> attributes, String content, byte[] base64) {
        static File of(Map<String, String> attributes, byte[] data) {
            String text = new String(data, StandardCharsets.UTF_8);
            return Arrays.equals(text.getBytes(StandardCharsets.UTF_8), data) ? new File(attributes, text, null) : new File(attributes, null, data);
        }

        byte[] data() {
            return base64 != null ? base64 : Objects.requireNonNullElse(content, "").getBytes(StandardCharsets.UTF_8);
        }
    }

    /** The error is "invalid" for refused settings, "unavailable" for a missing class, and otherwise "broken". */
    record Answer(Map<String, List<File>> result, Integer pending, String error, List<String> log, Long nanos) {
        static Answer error(String error, Object cause) {
            return new Answer(null, null, error, List.of(cause.toString()), null);
        }
    }

    private static final int WARM_ROUNDS = 4;
    private static final long WARM_NANOS = 2_000_000_000L;

    private Main() {
    }

    public static void main(String[] args) throws Exception {
        PrintStream out = System.out;
        System.setOut(System.err);
        StreamReadConstraints unlimited = StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build();
        ObjectMapper json = new ObjectMapper(JsonFactory.builder().streamReadConstraints(unlimited).build())
                .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL);
        MappingIterator<Question> questions = json.readerFor(Question.class).readValues(System.in);
        while (questions.hasNextValue()) {
            out.write(json.writeValueAsBytes(answer(questions.nextValue())));
            out.println();
            out.flush();
        }
        System.exit(0); // A component may have left a thread behind.
    }

    private static Object answer(Question question) {
        try {
            if (question.describe()) {
                return Components.describe(question.type());
            }
            return question.time() ? time(question) : new Trial(question).run(true);
        } catch (Trial.Invalid e) {
            return Answer.error("invalid", e.getMessage());
        } catch (ClassNotFoundException e) {
            return Answer.error("unavailable", e);
        } catch (Exception | AssertionError | LinkageError e) {
            e.printStackTrace();
            return Answer.error("broken", e);
        }
    }

    /** Repeats a run for long enough that the JIT has compiled it, and returns the fastest. */
    private static Answer time(Question question) throws Exception {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        long until = clock.getCurrentThreadCpuTime() + WARM_NANOS;
        long best = Long.MAX_VALUE;
        for (int round = 0; round < WARM_ROUNDS || clock.getCurrentThreadCpuTime() < until; round++) {
            best = Math.min(best, new Trial(question).run(false).nanos());
        }
        Answer last = new Trial(question).run(true);
        return new Answer(last.result(), last.pending(), null, last.log(), Math.min(best, last.nanos()));
    }
}
