; Installs dsdesk for the current user, which needs no administrator. /S installs silently.
; packaging/installers.py defines VERSION, SOURCE and OUTPUT.

Unicode true
RequestExecutionLevel user
ManifestDPIAware true
Name "dsdesk ${VERSION}"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\dsdesk"

!include LogicLib.nsh
!include MUI2.nsh
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\dsdesk"
!define MUI_FINISHPAGE_RUN "$INSTDIR\dsdesk-window.exe"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Windows does not let a running program's file be opened for writing.
!macro RequireStopped program
    ${If} ${FileExists} "$INSTDIR\${program}"
        ClearErrors
        FileOpen $0 "$INSTDIR\${program}" a
        ${If} ${Errors}
            MessageBox MB_ICONSTOP "dsdesk is running. Quit it, also in the tray, and try again." /SD IDOK
            Abort
        ${EndIf}
        FileClose $0
    ${EndIf}
!macroend

!macro RemoveProgram
    !insertmacro RequireStopped dsdesk.exe
    !insertmacro RequireStopped dsdesk-window.exe
    RMDir /r "$INSTDIR\_internal"
    Delete "$INSTDIR\dsdesk.exe"
    Delete "$INSTDIR\dsdesk-window.exe"
    Delete "$INSTDIR\THIRD-PARTY-NOTICES.txt"
!macroend

Section
    !insertmacro RemoveProgram
    SetOutPath "$INSTDIR"
    File /r "${SOURCE}\*"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    CreateShortcut "$SMPROGRAMS\dsdesk.lnk" "$INSTDIR\dsdesk-window.exe"
    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName dsdesk
    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\dsdesk-window.exe"
    WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
SectionEnd

; The profile and the stored secrets stay.
Section Uninstall
    !insertmacro RemoveProgram
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\dsdesk.lnk"
    DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
