/**
 * What the plugins for Maven, Gradle and sbt all need. Each compiles these sources into its own
 * jar, so they use nothing but Java 8. docs/plugins.md describes the binary's side.
 */
package jvmframes.plugin;
