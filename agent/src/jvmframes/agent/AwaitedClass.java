package jvmframes.agent;

import java.lang.ref.SoftReference;

/** The writer of a class whose source map is yet to come. */
final class AwaitedClass extends SoftReference<Object> {
  final String name;

  /** The map comes just after the file's name and on another thread, so it is read one look later. */
  boolean hadFileName;

  AwaitedClass(String name, Object classWriter) {
    super(classWriter);
    this.name = name;
  }
}
