# shellcheck shell=sh
# apt: libgtk2.0-0 libgtk-3-0 xvfb xauth
cat >dialog.py <<'END'
import ctypes, sys
gtk = ctypes.CDLL(sys.argv[1])
gtk.gtk_dialog_new.restype = ctypes.c_void_p
gtk.gtk_init(None, None)
gtk.gtk_widget_show(ctypes.c_void_p(gtk.gtk_dialog_new()))
gtk.g_object_unref(None)
END
echo 'style "a" { engine "absent" { } }' >.gtkrc-2.0
export GTK_MODULES=absent-gtk-module AT_SPI_BUS_ADDRESS="unix:path=$PWD/absent"

run xvfb-run -a python3 dialog.py libgtk-x11-2.0.so.0
hidden glib-gtk-module glib-theme-engine
shown "g_object_unref: assertion"

run xvfb-run -a python3 dialog.py libgtk-3.so.0
hidden glib-gtk-module glib-accessibility-bus
shown "g_object_unref: assertion"
only '^$|CRITICAL'
