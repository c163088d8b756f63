import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.nifi.components.state.StateManager;
import org.apache.nifi.controller.queue.QueueSize;
import org.apache.nifi.flowfile.FlowFile;
import org.apache.nifi.processor.ProcessSession;
import org.apache.nifi.processor.ProcessSessionFactory;
import org.apache.nifi.processor.Processor;
import org.apache.nifi.processor.Relationship;
import org.apache.nifi.util.MockFlowFile;
import org.apache.nifi.util.MockFlowFileQueue;
import org.apache.nifi.util.MockProcessSession;
import org.apache.nifi.util.SharedSessionState;

/**
 * The mock's sessions, brought closer to a server's: only committed FlowFiles arrive, a penalized one is not handed
 * out again, a new one has a server's core attributes, and a trigger's cost does not grow with the queue.
 */
final class Sessions implements ProcessSessionFactory {
    private final Processor processor;
    private final StateManager state;
    private final Queue queue = new Queue();
    private final SharedSessionState shared;
    private final Map<String, List<MockFlowFile>> arrived = new TreeMap<>();
    private int sent;

    Sessions(Processor processor, StateManager state) {
        this.processor = processor;
        this.state = state;
        shared = new SharedSessionState(processor, new AtomicLong()) {
            @Override
            public MockFlowFileQueue getFlowFileQueue() {
                return queue;
            }
        };
    }

    @Override
    public ProcessSession createSession() {
        return new Session();
    }

    void enqueue(Main.File input) {
        MockFlowFile blank = named(new MockFlowFile(shared.nextFlowFileId()));
        // A server lists attributes in a hash table's order, and the mock in the order of insertion.
        Map<String, String> attributes = new HashMap<>();
        blank.getAttributes().forEach(attributes::put);
        if (input.attributes() != null) {
            input.attributes().forEach(attributes::put);
        }
        MockFlowFile file = new MockFlowFile(blank.getId()) {
            @Override
            public Map<String, String> getAttributes() {
                return Collections.unmodifiableMap(attributes);
            }
        };
        file.putAttributes(attributes);
        file.setData(input.data());
        queue.offer(file);
    }

    int queued() {
        return queue.files.size();
    }

    int pending() {
        return queued() + queue.penalized;
    }

    int sent() {
        return sent;
    }

    Map<String, List<Main.File>> outputs() {
        Map<String, List<Main.File>> outputs = new TreeMap<>();
        arrived.forEach((name, files) -> outputs.put(name, files.stream().map(f -> Main.File.of(f.getAttributes(), f.getData())).toList()));
        return outputs;
    }

    private static MockFlowFile named(MockFlowFile file) {
        file.putAttributes(Map.of("filename", file.getAttribute("uuid"), "path", "./"));
        return file;
    }

    private static MockFlowFile renewed(MockFlowFile file) {
        file.putAttributes(Map.of("uuid", UUID.randomUUID().toString()));
        return file;
    }

    private static final class Queue extends MockFlowFileQueue {
        final Deque<MockFlowFile> files = new ArrayDeque<>();
        long bytes;
        int penalized;
        boolean penalizing;

        @Override
        public void offer(MockFlowFile file) {
            if (penalizing || file.isPenalized()) {
                penalized++;
            } else {
                files.add(file);
                bytes += file.getSize();
            }
        }

        @Override
        public MockFlowFile poll() {
            MockFlowFile file = files.poll();
            bytes -= file == null ? 0 : file.getSize();
            return file;
        }

        /** Takes back what a filter passed over, which keeps its place. */
        @Override
        public void addAll(Collection<MockFlowFile> passed) {
            for (MockFlowFile file : new ArrayList<>(passed).reversed()) {
                files.addFirst(file);
                bytes += file.getSize();
            }
        }

        @Override
        public QueueSize size() {
            return new QueueSize(files.size(), bytes);
        }
    }

    private final class Session extends MockProcessSession {
        /** The files that a server deletes at the commit, and the mock never. */
        private final List<Path> taken = new ArrayList<>();

        Session() {
            super(shared, Sessions.this.processor, false, state, true, true);
        }

        @Override
        public MockFlowFile create() {
            return named(super.create());
        }

        @Override
        public MockFlowFile clone(FlowFile file) {
            return renewed(super.clone(file));
        }

        @Override
        public MockFlowFile clone(FlowFile file, long offset, long size) {
            return renewed(super.clone(file, offset, size));
        }

        @Override
        public MockFlowFile putAttribute(FlowFile file, String key, String value) {
            return "uuid".equals(key) ? (MockFlowFile) file : super.putAttribute(file, key, value);
        }

        @Override
        public MockFlowFile importFrom(Path source, boolean keep, FlowFile file) {
            MockFlowFile imported = super.importFrom(source, keep, file);
            if (!keep) {
                taken.add(source);
            }
            return imported;
        }

        @Override
        public void commit() {
            commitAsync();
        }

        @Override
        public void commitAsync() {
            super.commitAsync();
            deliver();
        }

        @Override
        public void commitAsync(Runnable onSuccess, Consumer<Throwable> onFailure) {
            super.commitAsync(this::deliver, onFailure == null ? e -> { } : onFailure);
            if (onSuccess != null) {
                onSuccess.run();
            }
        }

        @Override
        public void rollback(boolean penalize) {
            queue.penalizing = penalize;
            super.rollback(penalize);
            queue.penalizing = false;
        }

        private void deliver() {
            for (Relationship relationship : Sessions.this.processor.getRelationships()) {
                List<MockFlowFile> files = getFlowFilesForRelationship(relationship);
                if (!files.isEmpty()) {
                    arrived.computeIfAbsent(relationship.getName(), name -> new ArrayList<>()).addAll(files);
                    sent += files.size();
                }
            }
            taken.forEach(path -> path.toFile().delete());
            taken.clear();
            clearTransferState();
            clearCommitted();
        }
    }
}
