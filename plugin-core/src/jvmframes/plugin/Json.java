package jvmframes.plugin;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Reads the fields of an object that {@link BuildTool#parseJson} gave. */
final class Json {
  final Map<?, ?> fields;

  Json(Object fields) {
    this.fields = (Map<?, ?>) fields;
  }

  /** Null if the field is null or absent. */
  String text(String name) {
    return (String) fields.get(name);
  }

  /** Zero if the field is null or absent. */
  int number(String name) {
    return fields.get(name) == null ? 0 : ((Number) fields.get(name)).intValue();
  }

  List<Json> objects(String name) {
    List<Json> objects = new ArrayList<>();
    ((List<?>) fields.get(name)).forEach(it -> objects.add(new Json(it)));
    return objects;
  }
}
