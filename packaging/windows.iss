; The Windows installer, for Inno Setup: iscc /DVersion=0.1.0 packaging/windows.iss
[Setup]
AppName=handoff
AppVersion={#Version}
; This folder is already on every user's PATH.
DefaultDirName={localappdata}\Microsoft\WindowsApps
UninstallFilesDir={localappdata}\handoff\installer
PrivilegesRequired=lowest
LicenseFile=..\LICENSE
OutputDir=..\target\dist
OutputBaseFilename=handoff-{#Version}-setup

[Files]
Source: "..\target\release\*.exe"; DestDir: "{app}"; Flags: ignoreversion

