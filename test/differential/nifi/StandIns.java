import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.nifi.annotation.lifecycle.OnEnabled;
import org.apache.nifi.components.PropertyDescriptor;
import org.apache.nifi.components.Validator;
import org.apache.nifi.controller.AbstractControllerService;
import org.apache.nifi.controller.ConfigurationContext;
import org.apache.nifi.distributed.cache.client.AtomicCacheEntry;
import org.apache.nifi.distributed.cache.client.AtomicDistributedMapCacheClient;
import org.apache.nifi.distributed.cache.client.Deserializer;
import org.apache.nifi.distributed.cache.client.Serializer;
import org.apache.nifi.lookup.StringLookupService;

/**
 * Services whose bundles are not on the class path, each under NiFi's short name. They let NiFi's processors run, and
 * are no evidence of what NiFi's services do.
 */
final class StandIns {
    private StandIns() {
    }

    /** Accepts any property. */
    abstract static class Lenient extends AbstractControllerService {
        @Override
        protected PropertyDescriptor getSupportedDynamicPropertyDescriptor(String name) {
            return new PropertyDescriptor.Builder().name(name).dynamic(true).addValidator(Validator.VALID).build();
        }
    }

    public static final class SimpleKeyValueLookupService extends Lenient implements StringLookupService {
        private Map<String, String> values;

        @OnEnabled
        public void load(ConfigurationContext context) {
            values = context.getAllProperties();
        }

        @Override
        public Optional<String> lookup(Map<String, Object> coordinates) {
            return Optional.ofNullable(coordinates.get("key")).map(key -> values.get(key.toString()));
        }

        @Override
        public Set<String> getRequiredKeys() {
            return Set.of("key");
        }
    }

    /** Does nothing, since the client keeps the entries. */
    public static final class MapCacheServer extends Lenient {
    }

    public static final class MapCacheClientService extends Lenient implements AtomicDistributedMapCacheClient<Long> {
        private record Entry(byte[] value, long revision) {
        }

        private static final Map<ByteBuffer, Entry> entries = new HashMap<>();
        private static long revisions;

        static void forget() {
            entries.clear();
        }

        @Override
        public <K, V> AtomicCacheEntry<K, V, Long> fetch(K key, Serializer<K> keys, Deserializer<V> values) throws IOException {
            Entry entry = entries.get(bytes(key, keys));
            return entry == null ? null : new AtomicCacheEntry<>(key, values.deserialize(entry.value()), entry.revision());
        }

        @Override
        public <K, V> boolean replace(AtomicCacheEntry<K, V, Long> entry, Serializer<K> keys, Serializer<V> values) throws IOException {
            Entry old = entries.get(bytes(entry.getKey(), keys));
            if (old != null && old.revision() != entry.getRevision().orElse(0L)) {
                return false;
            }
            put(entry.getKey(), entry.getValue(), keys, values);
            return true;
        }

        @Override
        public <K, V> boolean putIfAbsent(K key, V value, Serializer<K> keys, Serializer<V> values) throws IOException {
            return entries.putIfAbsent(bytes(key, keys), new Entry(bytes(value, values).array(), ++revisions)) == null;
        }

        @Override
        public <K, V> V getAndPutIfAbsent(K key, V value, Serializer<K> keys, Serializer<V> values, Deserializer<V> reader) throws IOException {
            return putIfAbsent(key, value, keys, values) ? null : get(key, keys, reader);
        }

        @Override
        public <K> boolean containsKey(K key, Serializer<K> keys) throws IOException {
            return entries.containsKey(bytes(key, keys));
        }

        @Override
        public <K, V> void put(K key, V value, Serializer<K> keys, Serializer<V> values) throws IOException {
            entries.put(bytes(key, keys), new Entry(bytes(value, values).array(), ++revisions));
        }

        @Override
        public <K, V> V get(K key, Serializer<K> keys, Deserializer<V> values) throws IOException {
            Entry entry = entries.get(bytes(key, keys));
            return entry == null ? null : values.deserialize(entry.value());
        }

        @Override
        public <K> boolean remove(K key, Serializer<K> keys) throws IOException {
            return entries.remove(bytes(key, keys)) != null;
        }

        @Override
        public void close() {
        }

        private static <T> ByteBuffer bytes(T value, Serializer<T> serializer) throws IOException {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            serializer.serialize(value, out);
            return ByteBuffer.wrap(out.toByteArray());
        }
    }
}
