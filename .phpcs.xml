<?xml version="1.0"?>
<ruleset name="zvalens">
  <description>The PHP that ships inside the binary.</description>
  <file>measure/probe</file>
  <file>analysis/stubs</file>
  <arg value="s"/>
  <rule ref="PSR12"/>
  <rule ref="Generic.Files.LineLength">
    <properties>
      <property name="lineLimit" value="140"/>
    </properties>
  </rule>
  <rule ref="Generic.PHP.Syntax">
    <!-- It declares PHP's own functions again, which no engine accepts. -->
    <exclude-pattern>analysis/stubs/php.php</exclude-pattern>
  </rule>
  <rule ref="Generic.PHP.DeprecatedFunctions"/>
  <rule ref="Generic.CodeAnalysis.EmptyStatement"/>
  <rule ref="Generic.CodeAnalysis.JumbledIncrementer"/>
  <rule ref="Squiz.PHP.NonExecutableCode"/>
  <rule ref="Generic.PHP.RequireStrictTypes">
    <!-- It has to parse on PHP 5, in order to refuse it. -->
    <exclude-pattern>prepend.php</exclude-pattern>
    <!-- No engine runs a stub. -->
    <exclude-pattern>analysis/stubs</exclude-pattern>
  </rule>
  <rule ref="PSR1.Classes.ClassDeclaration.MultipleClasses">
    <!-- A stub is one file for a family of packages. -->
    <exclude-pattern>analysis/stubs</exclude-pattern>
  </rule>
  <rule ref="PSR1.Methods.CamelCapsMethodName">
    <!-- PHP names the methods of a stream wrapper. -->
    <exclude-pattern>MainScript.php</exclude-pattern>
  </rule>
</ruleset>
